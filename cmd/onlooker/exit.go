package main

import "errors"

// exitError is an error that ends the program with a code other than 1.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// badInput marks an error as the caller's: bad usage, or input that cannot be used. It leaves nil alone.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, 2}
}

func exitCode(err error) int {
	if e, ok := errors.AsType[exitError](err); ok {
		return e.code
	}
	return 1
}
