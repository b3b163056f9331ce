// Package deploy checks the files in deploy/ and the release archives with the real tools. Its tests need the
// build tag "full". None of them starts a container.
package deploy
