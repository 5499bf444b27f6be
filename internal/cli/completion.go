package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// completeFromFiles makes the shell complete --field and the flags that name a
// manager from the files given with -f. It never contacts a cluster.
func (s *survey) completeFromFiles(cmd *cobra.Command, managerFlags ...string) {
	for _, name := range managerFlags {
		must(cmd.RegisterFlagCompletionFunc(name, s.completion(func(ownership *managedfields.Ownership, offer func(string)) {
			for _, entry := range ownership.Entries {
				offer(entry.Manager)
			}
		})))
	}
	if cmd.Flags().Lookup("field") != nil {
		must(cmd.RegisterFlagCompletionFunc("field", s.completion(func(ownership *managedfields.Ownership, offer func(string)) {
			for _, field := range ownership.Select(managedfields.Query{}) {
				offer(fieldpath.FormatPath(field.Path()))
			}
		})))
	}
}

func (s *survey) completion(candidates func(*managedfields.Ownership, func(string))) cobra.CompletionFunc {
	const mostObjects = 1000 // A key press must not wait for a huge dump.
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		words := map[string]bool{}
		offer := func(word string) {
			if strings.HasPrefix(word, typed) && render.Escape(word) == word {
				words[word] = true
			}
		}
		// Standard input is the user's keyboard, and cobra parses the flags twice.
		files := slices.DeleteFunc(slices.Sorted(slices.Values(s.source.files)), func(file string) bool { return file == "-" })
		read := 0
		for object, err := range s.app.reader.Objects(slices.Compact(files)...) {
			if read++; err != nil || read > mostObjects {
				break
			}
			candidates(managedfields.Owners(object.Content, nil), offer)
		}
		return slices.Sorted(maps.Keys(words)), cobra.ShellCompDirectiveNoFileComp
	}
}

func addSubresourceFlag(cmd *cobra.Command, subresource *string, usage string) {
	cmd.Flags().StringVar(subresource, "subresource", "", usage)
	must(cmd.RegisterFlagCompletionFunc("subresource", cobra.FixedCompletions([]string{"status", "scale"}, cobra.ShellCompDirectiveNoFileComp)))
}
