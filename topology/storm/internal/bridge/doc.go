// Package bridge is the Java class that joins a Storm worker to a Go process, and all that both sides must agree on:
// the layout of the submitted archive, the streams, Storm's settings, and the frames.
package bridge
