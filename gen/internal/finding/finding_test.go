package finding

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextFromAFileStaysText(t *testing.T) {
	findings := []Finding{Warn(Start("a,b:c.json"), "RULE", "%s", "100%\n::error::x\x1b[0m")}
	var text, github strings.Builder
	WriteText(&text, findings, false)
	WriteGitHub(&github, findings)
	assert.Equal(t, `a,b:c.json:1:1: RULE: warning: 100%\n::error::x\x1b[0m`+"\n", text.String())
	assert.Equal(t, `::warning file=a%2Cb%3Ac.json,line=1,col=1,title=RULE::100%25\n::error::x\x1b[0m`+"\n", github.String())
}
