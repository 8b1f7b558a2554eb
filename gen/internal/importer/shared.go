package importer

import (
	"os"
	"path"
	"strings"

	"golang.org/x/mod/module"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// maxNameLength keeps the name of a file or a folder well below the limit of any file system.
const maxNameLength = 100

// SharedFile is a definition that several messages use.
type SharedFile struct {
	Name   string // in schemas/common
	Schema *jsonvalue.Value
	Exists bool // the catalog has this very schema under that name, as after an earlier import
}

// share gives each of the definitions a file in schemas/common. It reuses a
// file that has the same schema, and takes another name if the file differs.
func (s *source) share(definitions []*definition) {
	present := map[string]string{}
	entries, _ := os.ReadDir(s.commonDir) // The folder need not exist.
	for _, entry := range entries {
		present[strings.ToLower(schema.Stem(entry.Name()))] = entry.Name()
	}
	taken, referrers := nameSet{}, map[*definition][]*definition{}
	rename := func(d *definition) {
		stem := d.name[:min(len(d.name), maxNameLength)]
		if module.CheckFilePath(stem+".json") != nil { // Windows reserves names such as Aux.
			stem = "Schema_" + stem
		}
		d.shared = &SharedFile{Name: taken.unused(stem) + ".json"}
	}
	for _, d := range definitions {
		rename(d)
		for _, used := range d.uses {
			referrers[used] = append(referrers[used], d)
		}
	}
	// A new name changes the text of the definitions that refer to it, so those are compared again.
	queued := map[*definition]bool{}
	for _, d := range definitions {
		queued[d] = true
	}
	for queue := definitions; len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		queued[d] = false
		copied, _ := s.convert(d, (*definition).commonAddress) // discover has seen any error.
		d.shared.Schema = withHeading(copied, "", "")
		existing := present[strings.ToLower(schema.Stem(d.shared.Name))]
		if existing == "" {
			continue
		}
		f, err := jsonvalue.ReadFile(path.Join(s.commonDir, existing))
		if d.shared.Exists = err == nil && existing == d.shared.Name && f.Root.Canonical() == d.shared.Schema.Canonical(); d.shared.Exists {
			continue
		}
		rename(d)
		for _, affected := range append([]*definition{d}, referrers[d]...) {
			if !queued[affected] {
				queue, queued[affected] = append(queue, affected), true
			}
		}
	}
}
