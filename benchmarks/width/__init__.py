"""Every public function on inputs that no other benchmark uses."""
