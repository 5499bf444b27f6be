package main

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/openapi"
)

// TestRequests starts each request from what the one before it stored.
func TestRequests(t *testing.T) {
	route, err := openapi.FromJSONSchema(schema, "")
	if err != nil {
		t.Fatal(err)
	}
	stored := []byte("{}")
	for _, c := range []struct {
		request, body string
		code          int
		want          string
	}{
		{"PATCH ?manager=alice", `{"timeout":5,"backends":[{"host":"a","weight":1}]}`, 200, `"alice":{"apiVersion":"v1","applied":true`},
		{"PATCH ?manager=bob", `{"backends":[{"host":"b"}]}`, 200, `{"backends":[{"host":"a","weight":1},{"host":"b"}],"timeout":5}`},
		{"PATCH ?manager=bob", `{"backends":[{"host":"b"}]}`, 200, `{"backends":[{"host":"a","weight":1},{"host":"b"}],"timeout":5}`},
		{"PATCH ?manager=bob", `{"timeout":9}`, 409, `{"conflicts":{"alice":[".timeout"]}}`},
		{"PATCH ?manager=bob&force=true", `{"timeout":9}`, 200, `{"backends":[{"host":"a","weight":1}],"timeout":9}`},
		{"PUT ?manager=carol", `{"backends":[{"host":"a","weight":2}]}`, 200, `"carol":{"apiVersion":"v1","applied":false`},
		{"PATCH ?manager=alice", `{"backends":[{"host":"a","weight":1}]}`, 409, `{"conflicts":{"carol":[".backends[host=\"a\"].weight"]}}`},
		{"PATCH ?manager=alice", `{"timeot":1}`, 400, "field not declared"},
		{"PATCH ?", `{}`, 400, "?manager=NAME"},
	} {
		handler := &api{route: route}
		if err := json.Unmarshal(stored, handler); err != nil {
			t.Fatal(err)
		}
		method, query, _ := strings.Cut(c.request, " ")
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(method, "/route"+query, strings.NewReader(c.body)))
		if answer.Code != c.code || !strings.Contains(answer.Body.String(), c.want) {
			t.Errorf("%s %s: %d %s", c.request, c.body, answer.Code, answer.Body)
		}
		if stored, err = json.Marshal(handler); err != nil {
			t.Fatal(err)
		}
	}
}

func TestItIsAsShortAsTheManualSays(t *testing.T) {
	if text, err := os.ReadFile("main.go"); err != nil || strings.Count(string(text), "\n") >= 80 {
		t.Errorf("it has %d lines: %v", strings.Count(string(text), "\n"), err)
	}
}
