package scaffold

import (
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/importer"
	"github.com/eventcontract/eventcontract/gen/internal/parallel"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Imported is what became of one message of a document.
type Imported struct {
	*importer.Message
	ID     catalog.ID
	Exists bool // the catalog has this version already, and it was left as it is

	files    schemaFiles
	examples map[string][]byte
	notes    []importer.Note
}

// isNew reports whether the message became a new version.
func (m *Imported) isNew() bool { return m.Skipped == nil && !m.Exists }

// ImportReport is the outcome of Import.
type ImportReport struct {
	Messages []*Imported
	Shared   []string // the files written to schemas/common
	Notes    []importer.Note
}

// Import adds a version for each message of an AsyncAPI document. A message
// that cannot become one is skipped and leaves no file. Nothing is overwritten.
func Import(c *catalog.Catalog, file string) (*ImportReport, error) {
	commonDir := c.Path(catalog.SchemasDir, schema.CommonDir)
	document, err := importer.AsyncAPI(file, commonDir)
	if err != nil {
		return nil, err
	}
	report := &ImportReport{Messages: assignFolders(c, document), Notes: document.Notes}
	schemas := schemaFiles{}
	for _, m := range report.Messages {
		if m.isNew() {
			m.files = versionFiles(c, m.ID, m.Message)
			maps.Copy(schemas, m.files)
			maps.Copy(schemas, m.newSharedFiles(commonDir))
		}
	}
	var t transaction
	if err := t.create(schemas.texts()); err != nil {
		return nil, err
	}
	_, _ = parallel.Map(report.Messages, func(m *Imported) (struct{}, error) {
		if m.isNew() {
			m.Skipped = schemas.inSource(m.verify(c))
		}
		return struct{}{}, nil
	})
	needed, examples := schemaFiles{}, map[string][]byte{}
	for _, m := range report.Messages {
		if m.isNew() {
			maps.Copy(needed, m.files)
			maps.Copy(needed, m.newSharedFiles(commonDir))
			maps.Copy(examples, m.examples)
			report.Notes = append(report.Notes, m.notes...)
		}
	}
	if err := errors.Join(t.remove(func(file string) bool { return needed[file] == nil }), t.create(examples)); err != nil {
		return nil, errors.Join(err, t.remove(nil))
	}
	report.Shared = slices.DeleteFunc(t.created, func(file string) bool { return path.Dir(file) != commonDir })
	return report, nil
}

func (files schemaFiles) texts() map[string][]byte {
	texts := make(map[string][]byte, len(files))
	for file, v := range files {
		texts[file] = v.Indented()
	}
	return texts
}

func (m *Imported) newSharedFiles(commonDir string) schemaFiles {
	files := schemaFiles{}
	for _, shared := range m.Shared {
		if !shared.Exists {
			files[path.Join(commonDir, shared.Name)] = shared.Schema
		}
	}
	return files
}

// verify loads the version that was written for the message, and makes its examples.
func (m *Imported) verify(c *catalog.Catalog) error {
	v, err := c.Load(m.ID)
	if err != nil {
		return err
	}
	m.Type = v.Type
	m.examples, m.notes, err = exampleFiles(v, m.Examples)
	return err
}

// assignFolders gives each message a folder. The same document gets the same
// folders again, so that a second import finds the versions of the first.
func assignFolders(c *catalog.Catalog, document *importer.Result) (messages []*Imported) {
	existing, assigned := map[string]catalog.ID{}, map[catalog.ID]bool{}
	for _, e := range c.Versions {
		existing[e.Type] = e.ID
	}
	claimed := map[string]*Imported{}
	for _, message := range document.Messages {
		m := &Imported{Message: message}
		if messages = append(messages, m); m.Skipped != nil || m.Type == "" {
			continue
		}
		if first := claimed[m.Type]; first != nil {
			m.Skipped = schema.Errorf(m.Pos, "the message at %s has the type %q too, with another payload", first.Pos, m.Type)
			continue
		}
		claimed[m.Type] = m
		if m.ID, m.Exists = existing[m.Type]; m.Exists {
			assigned[m.ID] = true
		}
	}
	for _, m := range messages {
		if !m.isNew() {
			continue
		}
		for id := range m.Folders(c.Prefix, document.Title) {
			_, conventional := c.Names(id)
			if owner := claimed[conventional]; assigned[id] || owner != nil && owner != m {
				continue
			}
			owner, typeExists := existing[conventional]
			entries, _ := os.ReadDir(c.Path(catalog.SchemasDir, id.String()))
			if m.Exists = m.Type == "" && owner == id; m.Exists || len(entries) == 0 && (m.Type != "" || !typeExists) {
				m.ID, assigned[id] = id, true
				break
			}
		}
	}
	return messages
}
