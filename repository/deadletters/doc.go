// Package deadletters keeps dead letters in the program's database, in the table upspout_dead_letters.
package deadletters
