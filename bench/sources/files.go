package sources

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/upspout/upspout/bench/harness"
	"github.com/upspout/upspout/components/file"
	"github.com/upspout/upspout/topology"
)

// format is a kind of file, and the loop that reads it without Upspout.
type format struct {
	name, extension, header, row string
	rows                         int
	target                       float64
	baseline                     string
	byHand                       func(io.Reader, *tally) error
}

var formats = []format{
	{"CSV", ".csv", "id,name,email,age\n", "%d,%s,%s,%d\n", 3_000_000, 2, "encoding/csv", csvByHand},
	{"quoted CSV", ".csv", "id,name,email,age,city\r\n", "%d,%s,%s,%d,\"Zürich, ZH\"\r\n", 3_000_000, 1, "encoding/csv", csvByHand},
	{"JSON Lines", ".jsonl", "", `{"id":%d,"name":"%s","email":"%s","age":%d}` + "\n", 2_000_000, 2, "encoding/json", jsonByHand},
}

func measureFiles(ctx context.Context, r *harness.Report, dir string) error {
	for _, f := range formats {
		if !r.Wants(f.name) {
			continue
		}
		large, err := f.write(dir, f.rows)
		if err != nil {
			return err
		}
		small, err := f.write(dir, f.rows/10)
		if err != nil {
			return err
		}
		ours := func() error { return large.bySpout(ctx) }
		rates, err := harness.Medians(harness.Rate(f.rows, ours), harness.Rate(f.rows, func() error { return large.byLoop(f.byHand) }))
		if err != nil {
			return err
		}
		r.Ratio(f.name+" spout, against "+f.baseline, "rows/s", rates[0], rates[1], harness.AtLeast(f.target))
		if err := flatMemory(r, f.name+" spout's memory", ours, func() error { return small.bySpout(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

type inputFile struct {
	path string
	want tally
}

func (f format) write(dir string, rows int) (inputFile, error) {
	in := inputFile{filepath.Join(dir, strconv.Itoa(rows)+f.extension), tallyOf(rows)}
	out, err := os.Create(in.path)
	if err != nil {
		return in, err
	}
	text := bufio.NewWriter(out)
	fmt.Fprint(text, f.header)
	for n := range rows {
		u := userNumber(n)
		fmt.Fprintf(text, f.row, u.ID, u.Name, u.Email, u.Age)
	}
	return in, errors.Join(text.Flush(), out.Close())
}

func (in inputFile) bySpout(ctx context.Context) error {
	var got tally
	t := topology.New("files")
	err := drain(ctx, t, file.AddSpout[user](t, "input"), map[string]string{"input.path": in.path}, func(batch []user) {
		for _, u := range batch {
			got.add(u)
		}
	})
	return errors.Join(err, harness.Expect("the spout's tally", got, in.want))
}

func (in inputFile) byLoop(loop func(io.Reader, *tally) error) error {
	text, err := os.Open(in.path)
	if err != nil {
		return err
	}
	defer text.Close()
	var got tally
	err = loop(bufio.NewReaderSize(text, 64<<10), &got)
	return errors.Join(err, harness.Expect("the loop's tally", got, in.want))
}

func csvByHand(text io.Reader, into *tally) error {
	reader := csv.NewReader(text)
	reader.ReuseRecord = true
	if _, err := reader.Read(); err != nil {
		return err
	}
	for {
		cells, err := reader.Read()
		if err != nil {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		id, err := strconv.Atoi(cells[0])
		if err != nil {
			return err
		}
		age, err := strconv.Atoi(cells[3])
		if err != nil {
			return err
		}
		into.add(user{int64(id), cells[1], cells[2], age})
	}
}

func jsonByHand(text io.Reader, into *tally) error {
	var u user
	for decoder := json.NewDecoder(text); decoder.More(); into.add(u) {
		u = user{}
		if err := decoder.Decode(&u); err != nil {
			return err
		}
	}
	return nil
}
