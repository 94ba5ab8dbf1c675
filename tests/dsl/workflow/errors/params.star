x = 1
params = {}  ### first statement
---
params = dict()  ### dict literal
---
params = {"p": {"default": 1}}  ### type is missing
---
params = {"p": {"type": "integer", "default": 1}}  ### type must be one of
---
params = {"p": {"type": "int"}}  ### exactly one of
---
params = {"p": {"type": "int", "required": True, "default": 1}}  ### exactly one of
---
params = {"p": {"type": "int", "default": 1 + 1}}  ### literal of type int
---
params = {"p": {"type": "int", "default": "1"}}  ### literal of type int
---
params = {"p": {"type": "int", "defualt": 1}}  ### did you mean "default"
---
params = {"p": {"type": "int", "default": 0, "min": 1}}  ### at least 1
---
params = {"p": {"type": "int", "default": 0, "pattern": "x"}}  ### only for string
---
params = {"p": {"type": "string", "required": True, "pattern": "("}}  ### pattern is not valid
---
params = {"p": {"type": "string", "default": "c", "choices": ["a"]}}  ### the default must be one of
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
param("topic")  ### not declared
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = command(name = "a", run = "echo " + param("t"))  ### cannot take external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = command(name = param("l")[0], run = "x")  ### cannot take external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = agent(name = "a", prompt = "p", model = param("t"))  ### cannot take external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = command(name = "a", run = "x", emits = {param("t"): "list"})  ### cannot take external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
prompt_file(param("t"))  ### cannot take external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
param("t").upper()  ### on external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
str(param("t")).strip()  ### on external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
" ".join(param("l"))  ### external text
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = agent(name = "a", prompt = str(param("t")))  ### is formatted from
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = agent(name = "a", prompt = repr(param("l")))  ### is formatted from
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = agent(name = "a", prompt = "%s" % param("t"))  ### is formatted from
---
params = {"t": {"type": "string", "required": True}, "l": {"type": "list<string>", "required": True}}
a = agent(name = "a", prompt = "a" + "{}".format(param("t")))  ### is formatted from
