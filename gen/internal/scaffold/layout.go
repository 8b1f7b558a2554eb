package scaffold

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// keywordOrder is the order in which people write keywords. Those that are not listed go where "" stands.
var keywordOrder = []string{"$schema", "$ref", "$comment", "title", "description", "type", "", "required", "properties", "items", "$defs"}

// inUsualOrder returns a drafted schema, or an array of them, with its keywords sorted for someone to edit.
func inUsualOrder(v *jsonvalue.Value) *jsonvalue.Value {
	if v.IsArray() {
		items := slices.Clone(v.Items)
		for i, item := range items {
			items[i] = inUsualOrder(item)
		}
		return jsonvalue.Array(items...)
	}
	if text, ok := v.Text(); ok {
		return jsonvalue.String(text) // This drops encoding/json's escapes for HTML.
	}
	if !v.IsObject() {
		return v
	}
	members := slices.Clone(v.Members)
	slices.SortStableFunc(members, func(a, b jsonvalue.Member) int { return keywordRank(a.Name) - keywordRank(b.Name) })
	for i, m := range members {
		if m.Name != "properties" && m.Name != "$defs" {
			members[i].Value = inUsualOrder(m.Value)
			continue
		}
		entries := slices.Clone(m.Value.Members)
		for j, entry := range entries {
			entries[j].Value = inUsualOrder(entry.Value)
		}
		members[i].Value = jsonvalue.Object(entries...)
	}
	return jsonvalue.Object(members...)
}

func keywordRank(name string) int {
	if i := slices.Index(keywordOrder, name); i >= 0 {
		return i
	}
	return slices.Index(keywordOrder, "")
}
