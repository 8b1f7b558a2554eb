package sqlstore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEndsTransaction(t *testing.T) {
	type verdicts struct{ sqlite, postgreSQL bool }
	both, neither := verdicts{true, true}, verdicts{}
	for script, want := range map[string]verdicts{
		"":                                     neither,
		"commit":                               both,
		";;END TRANSACTION;":                   both,
		"abort":                                both,
		"ROLLBACK AND CHAIN":                   both,
		"PREPARE TRANSACTION 'x'":              both,
		"SELECT 1; /* c */ -- c\n Rollback":    both,
		"SELECT 'it''s'; COMMIT; SELECT 'x'":   both,
		"ROLLBACK TO a; ROLLBACK":              both,
		"SELECT $1, $2; COMMIT":                both,
		"SELECT a$b$; COMMIT; SELECT a$b$":     both,
		"CREATE TABLE trigger (n INT); COMMIT": both,

		"SAVEPOINT a; ROLLBACK TRANSACTION TO SAVEPOINT a; RELEASE a": neither,
		"INSERT OR ROLLBACK INTO t VALUES (CASE WHEN a THEN 1 END)":   neither,
		`SELECT '; COMMIT', "; COMMIT" -- ; COMMIT`:                   neither,
		"SELECT 1 /* ; COMMIT":                                        neither,
		"PREPARE p AS SELECT 1; commits":                              neither,

		"\ufeffCOMMIT":                  {sqlite: true},
		"SELECT [;COMMIT ], `;COMMIT `": {postgreSQL: true},
		"DO $b$ BEGIN NULL; END $b$":    {sqlite: true},
		`SELECT E'\'; COMMIT '`:         {sqlite: true},
		"/* /* */ COMMIT -- */":         {sqlite: true},
		"-- a\rCOMMIT":                  {postgreSQL: true},
		"CREATE TEMP TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE WHEN 1 THEN 1 END; END": {postgreSQL: true},
		"CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT 1; END; COMMIT":                   both,
		"CREATE FUNCTION f() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; END":          {sqlite: true},
		"CREATE PROCEDURE p() LANGUAGE sql BEGIN ATOMIC END; COMMIT":                       both,
	} {
		assert.Equal(t, want, verdicts{endsTransaction(script, sqlite), endsTransaction(script, postgreSQL)}, script)
	}
}

func FuzzEndsTransaction(f *testing.F) {
	f.Add("SELECT E'\\'' /* $a$ */ $a$;$a$; COMMIT")
	f.Add("CREATE TRIGGER t BEGIN [;] END; -- \r`")
	f.Fuzz(func(t *testing.T, script string) {
		for _, d := range []*dialect{sqlite, postgreSQL} {
			endsTransaction(script, d)
			require.True(t, endsTransaction("COMMIT;"+script, d))
			require.False(t, endsTransaction("SELECT '"+strings.ReplaceAll(script, "'", "''")+"'", d))
		}
	})
}
