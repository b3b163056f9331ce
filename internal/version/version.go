// Package version names this build of Onlooker.
package version

// Version is stamped into archives and reports. Release builds set it with -ldflags -X.
var Version = "0.1.0"
