# Run a user's script, and find the JuMP models that it builds.

"Call `action` with everything that it prints, from Julia or from a solver, discarded."
function quietly(action::Function)
    # `display` does not follow a redirection: it keeps the stream that Julia started with.
    sink = TextDisplay(devnull)
    pushdisplay(sink)
    try
        return redirect_stdout(devnull) do
            try
                return action()
            finally
                Libc.flush_cstdio()
            end
        end
    finally
        popdisplay(sink)
    end
end

"One line that says where a script failed, and why."
function script_failure(failure::LoadError)
    failure.error isa LoadError && return script_failure(failure.error)
    # The script may have defined both the exception and how it is shown.
    lines = split(Base.invokelatest(sprint, showerror, failure.error), '\n'; keepempty = false)
    return "$(basename(failure.file)), line $(failure.line): $(join(strip.(lines), ' '))"
end

function global_models(scope::Module)
    models = Dict{String,Model}()
    for symbol in names(scope; all = true)
        if isdefined(scope, symbol) && getglobal(scope, symbol) isa Model
            models[String(symbol)] = getglobal(scope, symbol)
        end
    end
    return models
end

"""
    script_models(path) -> Dict{String,JuMP.Model}

Run a script in a fresh module. Returns the models in its global variables.
A model that is only the script's last value is called `ans`, as in the REPL.
"""
function script_models(path::String)
    isfile(path) || throw(ArgumentError("There is no script $path. Check the path."))
    script = abspath(path)
    # Unlike `Module()`, a module expression gives the script its own `include` and `eval`.
    scope = Core.eval(Module(), :(module Script end))
    last_value = try
        quietly(() -> Base.include(scope, script))
    catch failure
        failure isa LoadError || rethrow()
        error(script_failure(failure))
    end
    models = Base.invokelatest(global_models, scope)
    if last_value isa Model && !any(model -> model === last_value, values(models))
        models["ans"] = last_value
    end
    return models
end
