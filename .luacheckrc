std = "lua54"
max_line_length = 120
exclude_files = { "build", "tests/reference" }
files["scripts"] = { read_globals = { "em", "help" } }
files["tests"] = { std = "+busted" }
