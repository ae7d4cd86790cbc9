package responsestest

// A stored response can be fetched, and chained from if it is kept and finished.
type stored struct {
	*reply
	kept       bool // the request and the dialect allow storing
	background bool
	pending    bool // a background response that has not ended
	polled     bool
}

// recall returns the history that a request refers to.
func (s *Server) recall(p params) (history, *rejection) {
	if s.opts.Dialect.local() {
		return history{}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id := p["previous_response_id"].Str
	if id == "" {
		return s.conversations[p.conversation()], nil
	}
	if parent := s.responses[id]; parent != nil && parent.kept && !parent.pending && parent.status != "failed" {
		return parent.after, nil
	}
	return history{}, s.opts.Dialect.unknownParent(id)
}

// store keeps a reply for later requests. One that never reaches its end is lost.
func (s *Server) store(p params, r *reply, background bool) {
	if r.fault.interrupts() && !background {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := r.echo["store"] == true; kept || background {
		s.responses[r.id] = &stored{reply: r, kept: kept, background: background, pending: background}
	}
	if id := p.conversation(); id != "" && r.status != "failed" {
		s.conversations[id] = r.after
	}
}

// fetch polls or cancels a response. A background response is in progress at the
// first poll and has ended at the second.
func (s *Server) fetch(id string, cancel bool) (object, *rejection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.responses[id]
	switch {
	case r == nil:
		return nil, notFound("Response with id '%s' not found.", id)
	case cancel && !r.background:
		return nil, invalid("", "", "Only a response created with background=true can be cancelled.")
	case cancel && r.pending:
		cancelled := *r.reply
		cancelled.outcome, cancelled.items = faultOutcomes[Cancelled], nil
		r.reply, r.kept = &cancelled, false
	case r.pending && (!r.polled || r.fault.stalls()):
		r.polled = true
		return s.opts.Dialect.unfinished(r.reply, "in_progress"), nil
	}
	r.pending = false
	return s.opts.Dialect.response(r.reply), nil
}
