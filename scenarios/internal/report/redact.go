package report

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// unscrubbed are the keys of what was made without secrets, and is to be stored as it is.
var unscrubbed = []string{"revisions", "amendments", "target", "to", "page"}

// ownWords are the keys of texts that are ours, and not the page's.
var ownWords = []string{"scenario", "setup", "verdict", "started", "status", "id", "digest", "changed"}

// Redact takes the secrets out of every text of the result, whichever field it is in.
func (r *Result) Redact(redact func(string) string) {
	data, err := json.Marshal(r)
	if err != nil || redact(string(data)) == string(data) {
		return
	}
	var scrub func(value gjson.Result, key string) any
	scrub = func(value gjson.Result, key string) any {
		switch {
		case slices.Contains(unscrubbed, key):
		case value.IsObject():
			object := map[string]any{}
			value.ForEach(func(key, field gjson.Result) bool { object[key.Str] = scrub(field, key.Str); return true })
			return object
		case value.IsArray():
			var list []any
			value.ForEach(func(_, item gjson.Result) bool { list = append(list, scrub(item, key)); return true })
			return list
		case value.Type == gjson.String && !slices.Contains(ownWords, key):
			return redact(value.Str)
		}
		return json.RawMessage(value.Raw)
	}
	data, err = json.Marshal(scrub(gjson.ParseBytes(data), ""))
	if err == nil {
		_ = json.Unmarshal(data, r) // it has the shape that it had
	}
}
