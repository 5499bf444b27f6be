package words_test

import (
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/words"
)

func TestNearest(t *testing.T) {
	names := []string{"replicas", "image", "imagePullPolicy", "env", "containerPort", "name", "ports", "parts"}
	for wrong, want := range map[string]string{
		"replica":                 "replicas",
		"REPLICAS":                "replicas",
		"imgae":                   "image",
		"evn":                     "env",
		"pullPolicy":              "imagePullPolicy",
		"environment":             "env",
		"perts":                   "parts",
		"name":                    "",
		"x":                       "",
		"":                        "",
		"tolerations":             "",
		strings.Repeat("env", 99): "",
	} {
		if got, ok := words.Nearest(wrong, names); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", wrong, got, ok, want)
		}
	}
}
