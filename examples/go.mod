module github.com/onlooker/onlooker/examples

go 1.26.8
