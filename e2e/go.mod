module github.com/onlooker/onlooker/e2e

go 1.26.8
