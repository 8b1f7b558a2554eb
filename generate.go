package eventcontract

//go:generate go tool eventcontract generate
