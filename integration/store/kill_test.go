package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"flag"
	"os"
	osexec "os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/integration/internal/dbtest"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

// checkKilledMigration kills a migrating process after each of its statements in
// turn. A process of the first release must be able to work after every kill.
func checkKilledMigration(t *testing.T, d dbtest.Database) {
	loadVersion1(t, d)
	source := d.Source
	if d.Driver == "sqlite" {
		source += "?_pragma=cache_size(1)" // Uncommitted pages then reach the file.
	}
	db, kills := d.Pool(t), 0
	for ; ; kills++ {
		child := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestMigratingProcess$", d.Driver, source, strconv.Itoa(kills+1))
		output, err := child.CombinedOutput()
		if err == nil {
			break
		}
		require.Empty(t, string(output))
		require.NoError(t, workAsVersion1(t.Context(), db, kills))
	}
	require.Greater(t, kills, 10)
	require.Equal(t, 2, d.Number(t, `SELECT migrated_to FROM eventcontract_version`))
	require.Equal(t, 4+kills, d.Number(t, `SELECT COUNT(*) FROM eventcontract_inbox`))
	store := d.Store(t)
	require.Len(t, listed(t, store, "crm"), 5)
	ct.Expect(t, ct.NewConsumer(t, ingress.Config{Inbox: store}, ct.Accept), ingress.DuplicateDelivery, screening(1))
}

// TestMigratingProcess is the process that checkKilledMigration starts.
func TestMigratingProcess(t *testing.T) {
	if flag.NArg() != 3 {
		t.Skip("it runs only as a child process")
	}
	d := dbtest.Database{Driver: flag.Arg(0), Source: flag.Arg(1)}
	statements, err := strconv.Atoi(flag.Arg(2))
	require.NoError(t, err)
	db := sql.OpenDB(&killingConnector{driver: d.Pool(t).Driver(), source: d.Source, statementsLeft: statements})
	defer db.Close()
	_, err = d.OpenStore(t.Context(), db)
	require.NoError(t, err)
}

// A killingConnector kills its process after a number of statements.
type killingConnector struct {
	driver         driver.Driver
	source         string
	statementsLeft int
}

func (c *killingConnector) Driver() driver.Driver { return c.driver }

func (c *killingConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.driver.Open(c.source)
	return killingConn{conn, c}, err
}

// A killingConn hides the driver's optional methods, so that every statement is prepared.
type killingConn struct {
	driver.Conn
	connector *killingConnector
}

func (c killingConn) Prepare(query string) (driver.Stmt, error) {
	if c.connector.statementsLeft--; c.connector.statementsLeft < 0 {
		self, err := os.FindProcess(os.Getpid())
		if err != nil {
			return nil, err
		}
		return nil, self.Kill()
	}
	return c.Conn.Prepare(query)
}
