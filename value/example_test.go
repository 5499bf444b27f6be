package value_test

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/value"
)

func ExampleNewValueReflect() {
	port := struct {
		Number int32  `json:"port"`
		Name   string `json:"name,omitempty"`
	}{Number: 53}
	reflected, _ := value.NewValueReflect(&port)
	decoded, _ := value.FromJSON([]byte(`{"port": 53}`))
	fmt.Println(value.Equals(reflected, decoded))
	// Output: true
}
