package sql

// ShowJobs is SHOW JOBS.
type ShowJobs struct{ At }

// StopJob is STOP JOB. A job always commits before it stops, so WITH SAVEPOINT adds nothing.
type StopJob struct {
	At
	ID string
}

// AlterView is ALTER VIEW. One of RenameTo and Query is set.
type AlterView struct {
	At
	Name     Name
	RenameTo *Name
	Query    Query
}

func (*ShowJobs) statement()  {}
func (*StopJob) statement()   {}
func (*AlterView) statement() {}

func (p *parser) stopJob(start int) Statement {
	id := p.text()
	p.accept("WITH SAVEPOINT")
	p.refuse("WITH DRAIN")
	return &StopJob{p.since(start), id}
}

func (p *parser) alterView(start int) Statement {
	s := &AlterView{Name: p.objectName(View)}
	if p.expectAny("RENAME TO", "AS") == "AS" {
		s.Query = p.query()
	} else {
		s.RenameTo = new(p.objectName(View))
	}
	s.At = p.since(start)
	return s
}
