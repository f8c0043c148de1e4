// Package project reads a user's Go module: its types, its di modules and its topologies, and those of the framework
// and of the other modules that it requires.
//
// It reads in two steps, so that the time does not depend on code that is beside the point. [Open] only parses, which
// is enough to find a name. [Project.Load] then asks go/packages for the packages that matter.
package project
