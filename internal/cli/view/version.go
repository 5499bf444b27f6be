package view

// Build is the answer of version.
type Build struct {
	Version    string `json:"version"`
	Commit     string `json:"commit,omitempty"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
	Kubernetes string `json:"kubernetes"`
}

// Version prints the answer of version.
func (o Output) Version(b Build) error {
	if !o.ForPeople() {
		return o.Write(&b)
	}
	o.Printf("fieldmerge %s (%s, %s)\n", b.Version, b.Go, b.Platform)
	if b.Commit != "" {
		o.Printf("commit %s\n", b.Commit)
	}
	return o.print("built-in schemas of Kubernetes " + b.Kubernetes + "\n")
}
