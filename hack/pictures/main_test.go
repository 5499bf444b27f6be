package main

import (
	"os"
	"testing"
)

func TestPicturesShowTodaysOutput(t *testing.T) {
	t.Chdir("../..")
	for file, command := range pictures {
		want, err := draw(command)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(file); err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v): run go run ./hack/pictures", file, err)
		}
	}
}
