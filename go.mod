module github.com/frazil-dev/frazil

go 1.26
