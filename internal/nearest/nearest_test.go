package nearest_test

import (
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/nearest"
)

func TestName(t *testing.T) {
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
		if got, ok := nearest.Name(wrong, names); got != want || ok != (want != "") {
			t.Errorf("Name(%q) = %q, %v; want %q", wrong, got, ok, want)
		}
	}
}
