// Command probe is the least program that links an engine.
package main

import (
	"fmt"

	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

func main() {
	fmt.Println(typed.DeducedParseableType.FromYAML("a: 1"))
}
