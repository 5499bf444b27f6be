package view

import (
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// commandLine is the arguments of a command that we suggest.
type commandLine []string

func (c *commandLine) flag(name string, given bool) {
	if given {
		*c = append(*c, name)
	}
}

func (c *commandLine) each(name string, values ...string) {
	for _, v := range values {
		*c = append(*c, name, v)
	}
}

func (c *commandLine) optional(name, v string) {
	if v != "" {
		c.each(name, v)
	}
}

func (c *commandLine) fields(patterns []managedfields.Pattern) {
	for _, pattern := range patterns {
		c.each("--field", pattern.String())
	}
}

// transferLine takes the arguments that find the object.
func transferLine(where []string, options *managedfields.TransferOptions) commandLine {
	line := append(commandLine{"transfer"}, where...)
	line.flag("--unowned", options.Unowned)
	line.each("--from", options.From...)
	if options.InPlace {
		return append(line, "--in-place")
	}
	line.each("--to", options.To)
	line.optional("--subresource", options.Subresource)
	line.fields(options.Patterns)
	return line
}

func forgetLine(where []string, options *managedfields.ForgetOptions) commandLine {
	line := append(commandLine{"forget"}, where...)
	line.each("--manager", options.Managers...)
	line.optional("--api-version", options.APIVersion)
	line.fields(options.Patterns)
	line.flag("--damaged", options.Damaged)
	return line
}
