package manifest

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/testutil/heap"
)

const (
	podType     = `"apiVersion": "v1", "kind": "Pod", `
	listOpening = "{\n  \"apiVersion\": \"v1\",\n  \"items\": [\n"
	listClosing = "\n  ],\n  \"kind\": \"List\"\n}\n"
	// soon is enough for the head and the first item of the Lists here.
	soon = 200
)

// pods returns a line for each name, as the items of a JSON List.
func pods(typeFields, names string) string {
	var items []string
	for name := range strings.FieldsSeq(names) {
		items = append(items, fmt.Sprintf(`    {%s"note": "größe ]},", "metadata": {"name": %q}}`, typeFields, name))
	}
	return strings.Join(items, ",\n")
}

var (
	fivePods = pods(podType, "a b c d e")
	podList  = listOpening + fivePods + listClosing
)

func listWith(item string) string {
	return listOpening + fivePods + ",\n" + item + ",\n" + pods(podType, "y z") + listClosing
}

// streamedLists are long enough to be streamed from soon on.
var streamedLists = map[string]string{
	"kind last":                podList,
	"one line":                 strings.ReplaceAll(podList, "\n", ""),
	"CRLF and a mark":          "\ufeff" + strings.ReplaceAll(podList, "\n", "\r\n"),
	"UTF-16":                   utf16(unicode.LittleEndian, podList),
	"array":                    "[" + fivePods + ", [" + pods(podType, "f") + "], " + pods(podType, "g") + "]",
	"typed, kind first":        `{"kind": "PodList", "apiVersion": "v1", "metadata": {"items": []}, "items": [` + pods("", "a b c d e f") + "]}",
	"typed, kind last":         listOpening + fivePods + ",\n" + pods("", "f") + "," + pods(podType, "g h") + `], "kind": "NodeList"}`,
	"typed, version last":      `{"kind": "PodList", "items": [` + fivePods + "," + pods("", "f g") + `], "apiVersion": "v2"}`,
	"List in a List":           listWith(`{"items": [` + pods(podType, "f g") + `], "kind": "List"}`),
	"two Lists":                podList + listOpening + pods(podType, "f g h i") + listClosing,
	"a value on the same line": strings.TrimSpace(podList) + pods(podType, "f"),
	"among YAML":               "# note\n---\n" + podList + "---\n" + strings.Replace(yamlB, "name: b", "name: f", 1),
	"comment after it":         podList + "# note\n",
	"last comma":               listOpening + fivePods + "," + listClosing,
	"YAML among the items":     listWith("{apiVersion: v1, kind: Pod, metadata: {name: f}}"),
	"nesting at the limit":     listWith(pods(podType+`"a": `+nested(MaxDepth-3, "[", "1", "]")+",", "f")),

	"no kind":             listOpening + fivePods + "]}",
	"no name":             listOpening + fivePods + `], "kind": "Box"}`,
	"item without a kind": listWith(pods("", "f")),
	"item is a number":    listWith("1"),
	"item is an array":    listWith("[]"),
	"given twice":         listWith(pods(podType, "b")),
	"repeated key":        listWith(pods(podType+"\n"+podType, "f")),
	"repeated items":      listOpening + fivePods + `], "kind": "List", "items": []}`,
	"number out of range": listWith(pods(podType+`"a": 1e400,`, "f")),
	"too deep":            listWith(pods(podType+`"a": `+nested(MaxDepth-2, "[", "", "]")+",", "f")),
	"missing comma":       listWith(pods(podType, "f") + pods(podType, "g")),
	"Latin-1":             listWith(pods(podType+"\"a\": \"\xf6\",", "f")),
	"NUL":                 listWith("\x00"),
	"text after it":       podList + "Error from server\n",
}

// reading is all that a command can learn from an input.
type reading struct {
	Contents  []map[string]any
	Positions []Position
	Error     string
}

func readStreaming(text string, from int64) (got reading) {
	for o, err := range (&Reader{Stdin: strings.NewReader(text), streamFrom: from}).Objects("-") {
		if err != nil {
			return reading{Error: err.Error()}
		}
		got.Contents = append(got.Contents, o.Content)
		got.Positions = append(got.Positions, o.Position(), o.Locate(object.Path("metadata", "name")))
	}
	return got
}

func streamsItems(text string, from int64) bool {
	for s := range split("f", strings.NewReader(text), DefaultMaxDocumentSize, from) {
		if s.itemOf != nil {
			return true
		}
	}
	return false
}

func TestStreamingReadsWhatReadingWholeDoes(t *testing.T) {
	for name, text := range streamedLists {
		if !streamsItems(text, soon) {
			t.Errorf("%s: the List is not streamed", name)
		}
		if whole, streamed := readStreaming(text, neverStream), readStreaming(text, soon); !reflect.DeepEqual(whole, streamed) {
			t.Errorf("%s (-whole +streamed): %s", name, cmp.Diff(whole, streamed))
		}
	}
}

func TestWhatMayBeNoListIsReadWhole(t *testing.T) {
	for name, text := range map[string]string{
		"another kind":         `{"kind": "Box", "apiVersion": "v1", "items": [` + fivePods + `], "metadata": {"name": "a"}}`,
		"a name":               `{"kind": "AllowList", "apiVersion": "v1", "metadata": {"name": "a"}, "items": [` + fivePods + `]}`,
		"items without a kind": listOpening + pods("", "a b c d e") + `], "kind": "PodList"}`,
		"items further in":     `{"apiVersion": "v1", "spec": {"items": [` + fivePods + `]}, "kind": "Box", "metadata": {"name": "a"}}`,
	} {
		if got := readStreaming(text, soon); streamsItems(text, soon) || len(got.Contents) == 0 {
			t.Errorf("%s: streamed, or not read: %s", name, got.Error)
		}
	}
}

func TestAStreamedDocumentThatIsNoListIsRefused(t *testing.T) {
	got := readStreaming(listOpening+fivePods+"],\n"+`"kind": "Box", "metadata": {"name": "a"}}`, soon)
	if want := "stdin:9:1: a document of more than 4 MiB with objects in its items is read as a List, but this is a Box"; !strings.HasPrefix(got.Error, want) {
		t.Errorf("got %q, want %s", got.Error, want)
	}
}

func TestAListThatIsCutShortIsRefused(t *testing.T) {
	for _, name := range []string{"kind last", "one line", "array", "typed, kind first", "typed, kind last"} {
		list := strings.TrimSpace(streamedLists[name])
		for end := soon; end < len(list); end++ {
			want := "is the file truncated?"
			if !utf8.ValidString(list[:end]) {
				want = "the text is not UTF-8"
			}
			got := readStreaming(list[:end], soon).Error
			if !strings.HasPrefix(got, "stdin:") || !strings.Contains(got, want) || got != readStreaming(list[:end], neverStream).Error {
				t.Errorf("%s, cut after %d bytes: %q", name, end, got)
			}
		}
	}
}

func TestFaultsOfTheInputEndAStreamedList(t *testing.T) {
	broken := errors.New("broken disk")
	for want, r := range map[error]*Reader{
		broken:      {Stdin: io.MultiReader(strings.NewReader(listOpening+fivePods), iotest.ErrReader(broken)), streamFrom: soon},
		ErrTooLarge: {Stdin: strings.NewReader(podList), MaxDocumentSize: 2 * soon, streamFrom: soon},
	} {
		if _, err := parallel.Collect(r.Objects("-")); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestALargeListIsNotHeld(t *testing.T) {
	const count, itemSize = 4000, 8 << 10
	// The reader works ahead by a few items for each processor.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for name, lineEnd := range map[string]string{"indented": "\n", "one line": ""} {
		items := make([]string, count)
		for i := range items {
			items[i] = pods(podType+`"data": "`+strings.Repeat("x", itemSize)+`",`, fmt.Sprint("pod-", i))
		}
		path := filepath.Join(t.TempDir(), "list.json")
		if err := os.WriteFile(path, []byte(listOpening+strings.Join(items, ","+lineEnd)+listClosing), 0o600); err != nil {
			t.Fatal(err)
		}
		next, stop := iter.Pull2(new(Reader).Objects(path))
		defer stop()
		held := 0
		for _, objects := range []int{1, count / 2, count/2 - 1} {
			held += heap.Retained(func() {
				for range objects {
					if _, err, ok := next(); err != nil || !ok {
						t.Fatalf("the List ends early: %v", err)
					}
				}
			})
			if held > count*itemSize/2 {
				t.Errorf("%s: %d bytes are held of a List of %d", name, held, count*itemSize)
			}
		}
	}
}

// FuzzStreaming checks that streaming changes no object and no position. Of
// several faults it may report another, since it meets them in the order of the text.
func FuzzStreaming(f *testing.F) {
	for _, text := range streamedLists {
		if len(text) < 2000 {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, streamed := readStreaming(text, neverStream), readStreaming(text, soon)
		if whole.Error != "" && streamed.Error != "" || strings.Contains(streamed.Error, "is read as a List") {
			return
		}
		if diff := cmp.Diff(whole, streamed); diff != "" {
			t.Errorf("-whole +streamed: %s", diff)
		}
	})
}
