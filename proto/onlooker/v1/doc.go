// Package onlookerv1 is Onlooker's API: the code generated from the .proto files beside it,
// and a few methods that every service must agree on.
package onlookerv1
