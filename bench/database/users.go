package database

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/upspout/upspout/repository"
)

func user(i int) repository.User {
	id := strconv.Itoa(i)
	return repository.User{ID: int64(i), Name: "User " + id, Email: "user" + id + "@example.com", Age: 18 + i%60}
}

func someUsers(n int) []repository.User {
	users := make([]repository.User, n)
	for i := range users {
		users[i] = user(i)
	}
	return users
}

// writeCSV writes n users that the filter keeps, and after every tenth one that it drops. The caller removes the file.
func writeCSV(n int) (string, error) {
	file, err := os.CreateTemp("", "upspout-users-*.csv")
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "id,name,email,age")
	for i := range n {
		u := user(i)
		fmt.Fprintf(out, "%d,%s,%s,%d\n", u.ID, u.Name, u.Email, u.Age)
		if i%10 == 0 {
			fmt.Fprintf(out, "%d,%s,user@spam.example,%d\n", u.ID, u.Name, u.Age)
		}
	}
	return file.Name(), errors.Join(out.Flush(), file.Close())
}
