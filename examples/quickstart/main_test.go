package main

func Example() {
	main()
	// Output:
	// decoded: com.auditdata.listo.screening.completed.v1 for screening 1138291
	// bare payload: {"id":1138291,"notInTheContract":"kept"}
	// derived: com.example.invoice.approved caused by the screening: true
	// refused: eventcontract: payload: /data/id: must be of type integer, but is a string (type)
	//
	//   the handler gets screening 1138291
	// first delivery: handled
	// delivered again: duplicate (delivery key)
	// emitted again: duplicate (business key)
	// fetched from the API: duplicate (business key)
	//   the quarantine keeps a message refused at stage payload
	// invalid: quarantined
}
