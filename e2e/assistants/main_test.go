package assistants

import (
	"log"
	"net"
	"os"
	"testing"

	"github.com/roundseal/roundseal/e2e/assistants/internal/bank"
	"github.com/roundseal/roundseal/e2e/assistants/internal/isolate"
	"github.com/roundseal/roundseal/internal/testkit/testserver"
)

// serveBank, followed by a directory for its books, makes the test binary a stdio server.
const serveBank = "serve-bank"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == serveBank {
		if err := bank.ServeStdio(bank.Books(os.Args[2])); err != nil {
			log.Fatal(err)
		}
		return
	}
	isolate.Enter()
	m.Run()
}

func TestLoopbackIsTheOnlyNetwork(t *testing.T) {
	testserver.Require(t, isolate.Check())
	interfaces, err := net.Interfaces()
	if err != nil || len(interfaces) != 1 || interfaces[0].Name != "lo" {
		t.Errorf("the interfaces are %v, %v", interfaces, err)
	}
}
