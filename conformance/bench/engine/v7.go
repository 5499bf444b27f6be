//go:build v7

package main

import _ "github.com/fieldmerge/fieldmerge/dialect/v7"
