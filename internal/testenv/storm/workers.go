package storm

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Worker is the processes of one running worker.
type Worker struct {
	Port      int
	JVM       int   // the pid of the worker proper
	LogWriter int   // the pid of the small JVM that started it
	Children  []int // the pids of what the worker started: the Go process, or one for each shell task
}

// Workers returns the running workers of the named topology, in the order of their ports.
func (c *Cluster) Workers(topology string) []Worker {
	command := regexp.MustCompile(`\x00org\.apache\.storm\.daemon\.worker\.Worker\x00` + idPattern(topology) +
		`\x00[^\x00]+\x00\d+\x00(\d+)\x00`)
	parents := map[int]int{}
	var workers []Worker
	entries, _ := os.ReadDir("/proc") // without it, there are no workers
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !Alive(pid) {
			continue
		}
		parents[pid], _ = strconv.Atoi(status(pid, "PPid"))
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it may have ended
		if match := command.FindSubmatch(line); match != nil && !strings.Contains(string(line), "storm.LogWriter") {
			port, _ := strconv.Atoi(string(match[1]))
			workers = append(workers, Worker{Port: port, JVM: pid, LogWriter: parents[pid]})
		}
	}
	// A child that is between fork and exec has its JVM's command line.
	jvms := slices.Clone(workers)
	workers = slices.DeleteFunc(workers, func(w Worker) bool {
		return slices.ContainsFunc(jvms, func(parent Worker) bool { return parent.JVM == w.LogWriter })
	})
	for i, worker := range workers {
		for pid, parent := range parents {
			if parent == worker.JVM {
				workers[i].Children = append(workers[i].Children, pid)
			}
		}
		slices.Sort(workers[i].Children)
	}
	slices.SortFunc(workers, func(a, b Worker) int { return a.Port - b.Port })
	return workers
}

// WorkerLog returns all that the workers of the named topology have logged, one slot after another.
func (c *Cluster) WorkerLog(topology string) string {
	id := regexp.MustCompile("^" + idPattern(topology) + "$")
	paths, _ := filepath.Glob(c.path("logs", "workers-artifacts", "*", "*", "worker.log")) // the pattern is valid
	var all strings.Builder
	for _, path := range paths {
		if id.MatchString(filepath.Base(filepath.Dir(filepath.Dir(path)))) {
			log, _ := os.ReadFile(path) // Storm may have removed it
			all.Write(log)
		}
	}
	return all.String()
}

// idPattern matches the ids that Nimbus gives to topologies of this name.
func idPattern(topology string) string { return regexp.QuoteMeta(topology) + `-\d+-\d+` }

// Alive reports whether a process exists and has not ended.
func Alive(pid int) bool {
	state := status(pid, "State")
	return state != "" && state != "Z"
}

// Resident returns the bytes of memory that a process occupies, or 0 if it has ended.
func Resident(pid int) int64 {
	kilobytes, _ := strconv.ParseInt(status(pid, "VmRSS"), 10, 64)
	return kilobytes << 10
}

// CPUTime returns how long a process's living threads have run.
func CPUTime(pid int) (sum time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // the pattern is valid
	for _, path := range threads {
		text, _ := os.ReadFile(path) // it may have ended
		first, _, _ := strings.Cut(string(text), " ")
		nanoseconds, _ := strconv.ParseInt(first, 10, 64)
		sum += time.Duration(nanoseconds)
	}
	return sum
}

// status returns the first word of a line of the process's status, or "" if there is none.
func status(pid int, key string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == key+":" {
			return words[1]
		}
	}
	return ""
}
