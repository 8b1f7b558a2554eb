package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// attributesFile tells git hosts which files to collapse in reviews.
const attributesFile = ".gitattributes"

var generatedPatterns = []string{"/events/**", "/schemas/*/*/v*/released/**"}

// markGenerated returns the text of the attributes file with the generated and
// the released files marked. It keeps what the file holds, and returns nil if
// there is nothing to add.
func markGenerated() ([]byte, error) {
	text, err := os.ReadFile(attributesFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var lines []string
	for _, pattern := range generatedPatterns {
		if !slices.Contains(strings.Fields(string(text)), pattern) {
			lines = append(lines, pattern+" linguist-generated=true")
		}
	}
	if lines == nil {
		return nil, nil
	}
	if len(text) > 0 && text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return append(text, "# Reviews collapse what eventcontract generates and freezes.\n"+strings.Join(lines, "\n")+"\n"...), nil
}
