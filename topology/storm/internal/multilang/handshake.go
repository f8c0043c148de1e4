package multilang

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

const defaultStream = "default"

// setup is Storm's first message.
type setup struct {
	PIDDir string `json:"pidDir"`
	Conf   struct {
		Workers           int             `json:"topology.workers"`
		Registered        json.RawMessage `json:"topology.kryo.register"`
		JavaSerialization bool            `json:"topology.fall.back.on.java.serialization"`
	} `json:"conf"`
	Context struct {
		TaskID     int                            `json:"taskid"`
		Component  string                         `json:"componentid"`
		Components map[int]string                 `json:"task->component"`
		Outputs    map[string][]string            `json:"stream->outputfields"`
		Inputs     map[string]map[string][]string `json:"source->stream->fields"`
	} `json:"context"`
}

func (c *conn) handshake() (*setup, error) {
	s := new(setup)
	if _, err := c.receive(s); err != nil {
		return nil, fmt.Errorf("read Storm's handshake: %w", err)
	}
	if s.PIDDir == "" || s.Context.Components[s.Context.TaskID] == "" {
		return nil, errors.New("the first message is not Storm's handshake: run this command from a ShellBolt or a ShellSpout")
	}
	// The supervisor stops the processes that it finds there.
	if err := os.WriteFile(filepath.Join(s.PIDDir, strconv.Itoa(os.Getpid())), nil, 0o600); err != nil {
		return nil, err
	}
	c.write(map[string]int{"pid": os.Getpid()}, true)
	return s, nil
}

// rank returns the task's index within its component, and how many tasks that has.
func (s *setup) rank() (index, tasks int) {
	for id, component := range s.Context.Components {
		if component == s.Context.Component {
			if tasks++; id < s.Context.TaskID {
				index++
			}
		}
	}
	return index, tasks
}
