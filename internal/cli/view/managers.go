package view

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Audit is what managers learns of one object.
type Audit struct {
	Object   *manifest.Object
	Usage    []managedfields.Usage
	Findings []managedfields.Finding
}

// Managers is the report of managers.
type Managers struct {
	Output
	Now time.Time
	// InCluster says that a cure changes a cluster, and so needs --write.
	InCluster bool
	// Where returns the arguments by which a command finds an object, and
	// SchemaFlags those by which it finds that object's schema.
	Where, SchemaFlags func(*manifest.Object) []string

	objects  int
	totals   map[string]*managerTotal
	findings []findingRecord
}

// managerTotal sums up one manager over all objects.
type managerTotal struct {
	Manager    string   `json:"manager"`
	Operations []string `json:"operations"`
	Objects    int      `json:"objects"`
	Sole       int      `json:"sole"`
	Shared     int      `json:"shared"`
	// Time is null if no entry has one.
	Time metav1.Time `json:"time"`
}

type findingRecord struct {
	Identity `json:",inline"`
	Rule     managedfields.FindingRule `json:"rule"`
	Manager  string                    `json:"manager"`
	Message  string                    `json:"message"`
	Cure     string                    `json:"cure"`
}

type managersRecord struct {
	Managers []*managerTotal `json:"managers"`
	Findings []findingRecord `json:"findings"`
}

// Add counts an object in. Nothing is printed before Close.
func (r *Managers) Add(audit Audit) error {
	if r.objects == 0 {
		r.totals = map[string]*managerTotal{}
	}
	r.objects++
	for _, usage := range audit.Usage {
		if r.totals[usage.Manager] == nil {
			r.totals[usage.Manager] = &managerTotal{Manager: usage.Manager}
		}
		r.totals[usage.Manager].add(usage)
	}
	for _, f := range audit.Findings {
		r.findings = append(r.findings, findingRecord{identityOf(audit.Object), f.Rule, f.Manager, f.Message, r.cure(audit.Object, f)})
	}
	return nil
}

func (t *managerTotal) add(usage managedfields.Usage) {
	t.Objects++
	t.Sole += usage.Sole
	t.Shared += usage.Shared
	for _, entry := range usage.Entries {
		if at, found := slices.BinarySearch(t.Operations, operationText(entry)); !found {
			t.Operations = slices.Insert(t.Operations, at, operationText(entry))
		}
		if entry.Time.After(t.Time.Time) {
			t.Time.Time = entry.Time
		}
	}
}

// cure returns the command that cures a finding, in the place where it was found.
func (r *Managers) cure(obj *manifest.Object, finding managedfields.Finding) string {
	var line commandLine
	switch transfer := finding.Transfer; {
	case transfer == nil:
		line = forgetLine(r.Where(obj), finding.Forget)
	case transfer.InPlace || finding.Rule == managedfields.RuleUnmatchedPath: // Only the schema has the new keys and versions.
		line = transferLine(append(r.Where(obj), r.SchemaFlags(obj)...), transfer)
	default:
		line = transferLine(r.Where(obj), transfer)
	}
	line.flag("--write", r.InCluster)
	return r.Command(line...)
}

// Close prints the managers and the findings.
func (r *Managers) Close(int) (bool, error) {
	record := &managersRecord{Managers: []*managerTotal{}, Findings: append([]findingRecord{}, r.findings...)}
	for _, name := range slices.Sorted(maps.Keys(r.totals)) {
		record.Managers = append(record.Managers, r.totals[name])
	}
	if !r.ForPeople() {
		return len(r.findings) > 0, r.Write(record)
	}
	if len(record.Managers) > 0 {
		r.Printf("%s\n", r.table(record.Managers))
	}
	paint := r.Painter().Paint
	for _, f := range r.findings {
		id := manifest.ID{Kind: f.Kind, Namespace: f.Namespace, Name: f.Name}
		r.Printf("%s: %s\n%s  cure: %s\n\n", r.bold(id.String()), paint(term.Yellow, string(f.Rule)),
			term.Wrap(term.Escape(f.Message), "  ", r.Columns()), paint(term.Green, f.Cure))
	}
	r.Printf("%s, %s, %s.\n", words.Count(r.objects, "object"), words.Count(len(r.totals), "manager"), words.Count(len(r.findings), "finding"))
	if len(r.findings) > 0 && !r.InCluster {
		r.Printf("With -f a cure is only shown. To change the cluster, put --write in its place.\n")
	}
	return len(r.findings) > 0, nil
}

func (r *Managers) table(totals []*managerTotal) string {
	var table term.Table
	table.Row(r.bold("MANAGER"), r.bold("OPERATIONS"), r.bold("OBJECTS"), r.bold("SOLE"), r.bold("SHARED"), r.bold("AGE"))
	for _, t := range totals {
		table.Row(r.Painter().Paint(term.Cyan, managerText(t.Manager)), strings.Join(t.Operations, ", "),
			strconv.Itoa(t.Objects), strconv.Itoa(t.Sole), strconv.Itoa(t.Shared), term.Age(t.Time.Time, r.Now))
	}
	return table.String()
}
