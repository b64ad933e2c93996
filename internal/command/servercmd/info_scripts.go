package servercmd

// scripts writes the scripts' share of the section on memory.
func (r *report) scripts() {
	s := r.Server.Scripts.Stats()
	r.size("used_memory_lua", s.ScriptMachines)
	r.number("used_memory_vm_eval", s.ScriptMachines)
	r.number("used_memory_scripts_eval", s.ScriptSource)
	r.count("number_of_cached_scripts", s.Scripts)
	r.count("number_of_functions", s.Functions)
	r.count("number_of_libraries", s.Libraries)
	r.number("used_memory_vm_functions", s.LibraryMachines)
	r.size("used_memory_vm_total", s.ScriptMachines+s.LibraryMachines)
	r.number("used_memory_functions", s.LibrarySource)
	r.size("used_memory_scripts", s.ScriptSource+s.LibrarySource)
}
