package jsonvalue

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// appendedInPlace returns the text of a YAML file with new members inserted as
// lines, which keeps its blank lines, indentation and folding. It returns nil
// unless every edit appends and the result reads back as the expected text does.
func (f *File) appendedInPlace(edits []Edit, expected []byte) []byte {
	lines := strings.Split(string(f.Text), "\n")
	insertAfter := map[int]string{} // by index into lines
	// Where two objects end on one line, the members of the inner one, which starts later, come first.
	edits = slices.Clone(edits)
	slices.SortFunc(edits, func(a, b Edit) int { return b.target.Pos.Compare(a.target.Pos) })
	for _, e := range edits {
		n := e.target.node
		if e.appended == nil || n == nil || n.Kind != yaml.MappingNode || n.Line > len(lines) {
			return nil
		}
		line := n.Line - 1
		before, after, isEmpty := strings.Cut(lines[line], " {}")
		switch {
		case n.Style&yaml.FlowStyle == 0:
			lastKey := n.Content[len(n.Content)-2]
			last := lastLineOfEntry(lines, lastKey.Line-1, lastKey.Column-1)
			insertAfter[last] += blockLines(e.appended, lastKey.Column-1)
		case len(n.Content) == 0 && isEmpty && !strings.Contains(before, "{"):
			lines[line] = before + after
			insertAfter[line] += blockLines(e.appended, len(before)-len(strings.TrimLeft(before, " -"))+2)
		default:
			return nil
		}
	}
	for i, inserted := range insertAfter {
		lines[i] += inserted
	}
	text := []byte(strings.Join(lines, "\n"))
	got, err := ParseFile(f.Path, text)
	want, wantErr := ParseFile(f.Path, expected)
	if err != nil || wantErr != nil || !bytes.Equal(got.Root.JSON(), want.Root.JSON()) {
		return nil
	}
	return text
}

// lastLineOfEntry returns the last line of the mapping entry whose key has the given line and indentation.
func lastLineOfEntry(lines []string, line, indent int) int {
	for i := line + 1; i < len(lines); i++ {
		content := strings.TrimLeft(lines[i], " ")
		switch depth := len(lines[i]) - len(content); {
		case content == "":
		case depth > indent, depth == indent && strings.HasPrefix(content, "- "):
			line = i
		case content[0] != '#':
			return line
		}
	}
	return line
}

// blockLines returns members in block style. Each line starts with a line break.
func blockLines(members []Member, indent int) string {
	text := "\n" + strings.TrimSuffix(string(Object(members...).YAML()), "\n")
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", indent))
}
