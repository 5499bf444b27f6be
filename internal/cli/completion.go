package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/input"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/selector"
)

// completeFromFiles makes the shell complete --field and the flags that name a
// manager from the files given with -f. It never contacts a cluster.
func completeFromFiles(cmd *cobra.Command, s *input.Source, managerFlags ...string) {
	for _, name := range managerFlags {
		must(cmd.RegisterFlagCompletionFunc(name, completion(s, func(ownership *managedfields.Ownership, offer func(string)) {
			for _, entry := range ownership.Entries {
				offer(entry.Manager)
			}
		})))
	}
	if cmd.Flags().Lookup("field") != nil {
		must(cmd.RegisterFlagCompletionFunc("field", completion(s, func(ownership *managedfields.Ownership, offer func(string)) {
			for _, field := range ownership.Select(managedfields.Query{}) {
				offer(fieldpath.FormatPath(field.Path()))
			}
		})))
	}
}

func completion(s *input.Source, candidates func(*managedfields.Ownership, func(string))) cobra.CompletionFunc {
	const mostObjects = 1000 // A key press must not wait for a huge dump.
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		offered := map[string]bool{}
		offer := func(word string) {
			if strings.HasPrefix(word, typed) && term.Escape(word) == word {
				offered[word] = true
			}
		}
		// Standard input is the user's keyboard, and cobra parses the flags twice.
		files := slices.DeleteFunc(slices.Sorted(slices.Values(s.Files)), func(file string) bool { return file == "-" })
		read := 0
		for obj, err := range s.Reader.Objects(slices.Compact(files)...) {
			read++
			if err != nil || read > mostObjects {
				break
			}
			candidates(managedfields.Owners(obj.Content, nil), offer)
		}
		return slices.Sorted(maps.Keys(offered)), cobra.ShellCompDirectiveNoFileComp
	}
}

func addSubresourceFlag(cmd *cobra.Command, subresource *string, usage string) {
	cmd.Flags().StringVar(subresource, "subresource", "", usage)
	must(cmd.RegisterFlagCompletionFunc("subresource", cobra.FixedCompletions([]string{"status", "scale"}, cobra.ShellCompDirectiveNoFileComp)))
}

// completeTypes offers the built-in resources: completion contacts no cluster.
func completeTypes(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if catalog, err := selector.Offline(); err == nil && len(args) == 0 {
		for _, r := range catalog {
			names = append(append(names, r.Plural), r.Categories...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// completeNothing keeps the shell from offering files for the named flags.
func completeNothing(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		must(cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions))
	}
}
