package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

// planOf plans the step from one series of ConfigMaps to another. Each has the text in .data.file.
func planOf(t *testing.T, before, after []string, flags string) string {
	t.Helper()
	for name, texts := range map[string][]string{"before": before, "after": after} {
		var manifests []byte
		for i, text := range texts {
			quoted, err := json.Marshal(text)
			check(t, err)
			manifests = fmt.Appendf(manifests, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c%d"}, "data": {"file": %s}}`+"\n", i, quoted)
		}
		check(t, os.WriteFile(name, manifests, 0o600))
	}
	check(t, os.WriteFile("live", []byte(runLine(t, "apply -f before --field-manager m -o json")), 0o600))
	return runLine(t, "apply -f after --live live --field-manager m "+flags)
}

func TestNoEditOfATextIsHidden(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		var before, after, edits []string
		for i := range 1 + random.IntN(300) {
			line := strings.Repeat("x", random.IntN(400)) + fmt.Sprintf("=%d.", i)
			switch before = append(before, line); random.IntN(20) {
			case 0:
				edits = append(edits, line)
			case 1:
				after, edits = append(after, line+"new"), append(edits, line+"new")
			default:
				after = append(after, line)
			}
		}
		separator := []string{"\n", "\r\n", ",", " "}[random.IntN(4)]
		plan := planOf(t, []string{strings.Join(before, separator)}, []string{strings.Join(after, separator)}, "")
		changed := strings.Join(regexp.MustCompile(`(?m)^ +[-+~] .*`).FindAllString(plan, -1), "\n")
		for _, edit := range edits {
			if !strings.Contains(changed, edit) {
				t.Fatalf("the plan hides %s:\n%s", edit, plan)
			}
		}
	}
}

func TestUsersTextStaysInItsFence(t *testing.T) {
	t.Chdir(t.TempDir())
	comment := planOf(t, []string{"a\n"}, []string{"```\n`````\n</details><script>\n"}, "-o markdown")
	if parts := strings.Split(comment, "\n``````"); len(parts) != 3 || !strings.Contains(parts[1], "<script>") || strings.Contains(parts[0]+parts[2], "<script>") {
		t.Errorf("the text is not in one fence that is longer than its own:\n%s", comment)
	}
	check(t, os.WriteFile("role", []byte(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "<b>"}, rules: []}`), 0o600))
	if comment := runLine(t, "apply -f role --field-manager <b> --full -o markdown"); strings.Contains(comment, "<b>") || strings.Count(comment, "&lt;b&gt;") != 2 {
		t.Errorf("a name becomes HTML:\n%s", comment)
	}
}

func TestACommentFitsAndSaysWhatItLacks(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		objects, lines int
		want           string
	}{{2, 10_000, `Sections: 2 cut short\.`}, {1000, 2, `Sections: \d+ left out\.`}, {300, 100, `Sections: \d+ cut short, \d+ left out\.`}} {
		before, after := make([]string, c.objects), make([]string, c.objects)
		for i := range after {
			before[i], after[i] = "a\n", strings.Repeat(fmt.Sprintln("größe", i), c.lines)
		}
		comment := planOf(t, before, after, "-o markdown")
		if len(comment) >= 65_000 || len(comment) < 60_000 || !regexp.MustCompile(c.want).MatchString(comment) {
			t.Errorf("%v: %d bytes, ending in %s", c, len(comment), comment[len(comment)-400:])
		}
		if strings.Count(comment, "<details") != strings.Count(comment, "```\n\n</details>") {
			t.Errorf("%v: a fold is not closed", c)
		}
	}
}

func TestOneLongLineLeavesRoomInAComment(t *testing.T) {
	t.Chdir(t.TempDir())
	comment := planOf(t, []string{"a\nb\n"}, []string{strings.Repeat("x", 70_000) + "\nlast\n"}, "-o markdown")
	if len(comment) >= 65_000 || !strings.Contains(comment, "more characters)\n+     last\n") {
		t.Errorf("%d bytes, ending in %s", len(comment), comment[len(comment)-400:])
	}
}
