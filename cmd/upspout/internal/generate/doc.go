// Package generate plans the files of a new project, and of each part that is added to one. It writes nothing.
package generate
