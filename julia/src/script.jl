# Run a user's script as `julia FILE` does, and write out the JuMP model that it builds.
#
#     julia script.jl PROJECT FOLDER NAME FILE
#
# PROJECT supplies the packages that FILE does not find by itself. FOLDER gets `names`, with a line
# for each model, and `model.mof.json`, with the model called NAME or, if NAME is empty, the only
# one. If something goes wrong, it gets `failure`, with the message.
#
# This is a program, and no part of the package: it loads nothing before FILE has run, so that
# FILE can choose its own versions of JuMP and the rest.

module QuboardScript

const PACKAGE = Base.PkgId(Base.UUID("0610e91d-0dc4-4279-9c67-6611ac1e28f9"), "Quboard")
const JUMP = Base.PkgId(Base.UUID("4076af6c-e467-56ae-b986-b466b2749572"), "JuMP")

const OWN_PROJECT =
    "Add it to Julia's default environment, or give the script its own project: " *
    "set JULIA_PROJECT to the folder of its Project.toml."

function describe(exception)
    if exception isa ArgumentError
        absent = match(r"^Package \S+ not found in current path", exception.msg)
        absent === nothing || return "$(absent.match). $OWN_PROJECT"
    end
    # The script may have defined both the exception and how it is shown.
    return Base.invokelatest(sprint, showerror, exception)
end

"Where a script failed, and why. The place is the innermost one in the user's own `files`."
function script_failure(failure::LoadError, frames::Vector, files::Set{String})
    failure.error isa LoadError && return script_failure(failure.error, frames, files)
    own = filter(frame -> String(frame.file) in files, frames)
    # A statement that could not be parsed or expanded has no frame.
    has_run = !isempty(own) && any(frame -> String(frame.file) == failure.file, frames)
    (; file, line) = has_run ? first(own) : failure
    return "$(basename(String(file))), line $line: $(describe(failure.error))"
end

"The globals of a type in a module and in the modules inside it, by names such as `Knap.model`."
function globals_of(type::Type, scope::Module, prefix::String = "")
    found = Dict{String,Any}()
    for symbol in names(scope; all = true)
        isdefined(scope, symbol) || continue
        value = getglobal(scope, symbol)
        if value isa type
            found["$prefix$symbol"] = value
        elseif value isa Module && value !== scope && parentmodule(value) === scope
            value in (Base, Core) || merge!(found, globals_of(type, value, "$prefix$symbol."))
        end
    end
    return found
end

"""
The models to choose from, each under one name, which is `name` if it has that one. A model that is
only the script's last value is called `ans`, as in the REPL. Models inside modules count where
a name is given or there is no other.
"""
function candidates(type::Type, scope::Module, last_value, name::String)
    models = globals_of(type, scope)
    is_outer(label) = !occursin('.', label)
    if last_value isa type && !any(is_outer(k) && v === last_value for (k, v) in models)
        models["ans"] = last_value
    end
    labels = sort!(collect(keys(models)); by = label -> (label != name, !is_outer(label), label))
    isempty(name) && any(is_outer, labels) && filter!(is_outer, labels)
    distinct = unique(label -> objectid(models[label]), labels)
    return Dict{String,Any}(label => models[label] for label in distinct)
end

"""
A module with `write_model`. The package has it compiled, but only for the versions of its own
project. With others, loading two of its files is much quicker than compiling it all again.
"""
function writer()
    Base.isprecompiled(PACKAGE) && return Base.require(PACKAGE)
    scope = Module(:Writer)
    Core.eval(scope, :(using JuMP))
    for file in ("refusals.jl", "files.jl")
        Base.include(scope, joinpath(@__DIR__, file))
    end
    return scope
end

function hand_over(folder::String, name::String, last_value)
    jump = get(Base.loaded_modules, JUMP, nothing)
    models = jump === nothing ? Dict() : candidates(jump.AbstractModel, Main, last_value, name)
    chosen = isempty(name) && length(models) == 1 ? only(keys(models)) : name
    if haskey(models, chosen)
        write_model = Base.invokelatest(getglobal, writer(), :write_model)
        Base.invokelatest(write_model, models[chosen], joinpath(folder, "model.mof.json"))
    end
    write(joinpath(folder, "names"), join(sort!(collect(keys(models))), '\n'))
    return
end

function run_script(project::String, folder::String, name::String, script::String)
    fail(message) = write(joinpath(folder, "failure"), message)
    push!(LOAD_PATH, project, dirname(@__DIR__))
    setglobal!(Base, :PROGRAM_FILE, script)
    empty!(ARGS)
    files, last_value = Set{String}(), Ref{Any}(nothing)
    record(scope, file) = Base.moduleroot(scope) === Main && push!(files, file)
    push!(Base.include_callbacks, record)
    # Only at exit has everything run: the script may call `exit`, or have a `@main` or exit hooks.
    atexit() do status
        try
            status == 0 && Base.invokelatest(hand_over, folder, name, last_value[])
        catch exception
            fail(exception isa ArgumentError ? exception.msg : describe(exception))
        end
    end
    try
        last_value[] = Base.include(Main, abspath(script))
    catch failure
        failure isa LoadError || rethrow()
        fail(script_failure(failure, stacktrace(catch_backtrace()), files))
        exit(1)
    end
    return
end

end

if abspath(PROGRAM_FILE) == @__FILE__
    QuboardScript.run_script(ARGS...)
end
