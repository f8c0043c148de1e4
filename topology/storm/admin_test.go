package storm_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/deadletter"
	"github.com/upspout/upspout/internal/testenv/cli"
	"github.com/upspout/upspout/internal/testenv/postgres"
)

const adminToken = "0123456789abcdef"

// askWorker reports whether a worker's admin server has answered with success.
func askWorker[T any](address, method, path, body string, answer *T) bool {
	request, err := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	if err != nil {
		return false
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+adminToken)
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(answer) == nil
}

// received sums the tuples that each component has received, over the workers that answer.
func received(addresses []string) map[string]int {
	counts := map[string]int{}
	for _, address := range addresses {
		var status struct {
			Topologies []struct {
				Components []struct {
					Name     string
					Received int
				}
			}
		}
		if askWorker(address, http.MethodGet, "/api/status", "", &status) {
			for _, c := range status.Topologies[0].Components {
				counts[c.Name] += c.Received
			}
		}
	}
	return counts
}

func TestWorkersServeTheAdminPageOnceTheirPortsAreFree(t *testing.T) {
	t.Parallel()
	const firstSlot, slots, offset = 6700, 16, 3000
	program, url := example(t, "signups"), postgres.URL(t)
	sql := func(statement string) (rows int) {
		require.NoError(t, cli.Query(url, statement, func(string) { rows++ }))
		return rows
	}
	sql("CREATE TABLE example_users (id bigint PRIMARY KEY, name text, email text, age integer, CONSTRAINT unlucky CHECK (id <> 13))")
	rows := []string{"id,name,email,age"}
	for id := range 1000 {
		rows = append(rows, fmt.Sprintf("%d,name,user@example.com,%d", id, 17+id%2))
	}
	input := filepath.Join(t.TempDir(), "users.csv")
	require.NoError(t, os.WriteFile(input, []byte(strings.Join(rows, "\n")), 0o600))
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(adminToken), 0o600))
	var taken []net.Listener
	for slot := range slots {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", firstSlot+slot+offset))
		require.NoError(t, err)
		defer listener.Close()
		taken = append(taken, listener)
	}

	j := program.submit(t, "--database.url", url, "--storm.workers=2", "--input.path", input,
		"--admin.addr=0", "--admin.token=${file:"+tokenFile+"}", fmt.Sprint("--storm.admin-offset=", offset))
	j.AwaitLog("working without an admin page", 2)
	eventually(t, "the workers work all the same", func() bool { return sql("SELECT id FROM example_users") == 499 })
	for _, listener := range taken {
		require.NoError(t, listener.Close())
	}

	var listed struct {
		Name  string
		Admin []string
	}
	for list := json.NewDecoder(strings.NewReader(program.run(t, "storm", "list", "--json"))); listed.Name != j.Name; {
		require.NoError(t, list.Decode(&listed))
	}
	require.Len(t, listed.Admin, 2)
	for _, address := range listed.Admin {
		eventually(t, address+" is ready", func() bool { return askWorker(address, http.MethodGet, "/readyz", "", new(struct{})) })
	}
	eventually(t, "the workers count tuples, not batches", func() bool {
		return maps.Equal(received(listed.Admin), map[string]int{"input": 0, "filter": 1000, "store": 500})
	})

	var page struct{ Letters []deadletter.Letter }
	eventually(t, "a worker lists the letter", func() bool {
		return askWorker(listed.Admin[0], http.MethodGet, "/api/dead-letters", "", &page) && len(page.Letters) == 1
	})
	sql("ALTER TABLE example_users DROP CONSTRAINT unlucky")
	var fates []struct{ Outcome string }
	require.True(t, askWorker(listed.Admin[1], http.MethodPost, "/api/dead-letters/replay", fmt.Sprintf(`{"ids":[%d]}`, page.Letters[0].ID), &fates))
	assert.Contains(t, []string{"replayed", "pending"}, fates[0].Outcome)
	eventually(t, "the letter is deleted", func() bool { return sql("SELECT id FROM upspout_dead_letters") == 0 })
	assert.Equal(t, 500, sql("SELECT id FROM example_users"))
}
