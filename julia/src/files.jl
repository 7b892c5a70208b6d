# Hand a JuMP model to the `quboard` command as a file, and load the answer that it writes.

"""
A distinct name for each of `all_variables(model)`. An anonymous variable is `_[3]`, as JuMP prints
it. The second and third variables called `x` are `x_2` and `x_3`, unless those names are taken.
"""
function distinct_names(model::Model)
    variables = all_variables(model)
    names = String[name(x) for x in variables]
    taken = Set(names)
    uses = Dict{String,Int}()
    for (k, x) in enumerate(variables)
        anonymous = isempty(names[k])
        stem = anonymous ? "_[$(index(x).value)]" : names[k]
        if !anonymous && !haskey(uses, stem)
            uses[stem] = 1
            continue
        end
        names[k] = stem
        suffix = get(uses, stem, 1)
        while names[k] in taken
            suffix += 1
            names[k] = "$(stem)_$suffix"
        end
        anonymous || (uses[stem] = suffix)
        push!(taken, names[k])
    end
    return names
end

"JSON has no infinity, so write `-Inf <= f <= 4` as `f <= 4`, and leave out `f <= Inf`."
function drop_infinite_bounds!(file::MOI.ModelLike, ::Type{F}, ::Type{S}) where {F,S}
    for constraint in MOI.get(file, MOI.ListOfConstraintIndices{F,S}())
        (; lower, upper) = MOI.Interval(MOI.get(file, MOI.ConstraintSet(), constraint))
        isfinite(lower) && isfinite(upper) && continue
        if !(lower < Inf && upper > -Inf)
            throw(ArgumentError("No number is between the bounds $lower and $upper. Correct them."))
        end
        func = MOI.get(file, MOI.ConstraintFunction(), constraint)
        label = F == MOI.VariableIndex ? "" : MOI.get(file, MOI.ConstraintName(), constraint)
        MOI.delete(file, constraint)
        isinf(lower) && isinf(upper) && continue
        set = isfinite(lower) ? MOI.GreaterThan(lower) : MOI.LessThan(upper)
        one_sided = MOI.add_constraint(file, func, set)
        isempty(label) || MOI.set(file, MOI.ConstraintName(), one_sided, label)
    end
    return
end

const BoundSet = Union{MOI.LessThan,MOI.GreaterThan,MOI.EqualTo,MOI.Interval}

"A MathOptFormat copy of the model, with [`distinct_names`](@ref)."
function named_copy(model::Model)
    file = MOI.FileFormats.MOF.Model()
    copied = MOI.copy_to(file, model)
    for (x, label) in zip(all_variables(model), distinct_names(model))
        MOI.set(file, MOI.VariableName(), copied[index(x)], label)
    end
    for (F, S) in MOI.get(file, MOI.ListOfConstraintTypesPresent())
        S <: BoundSet && drop_infinite_bounds!(file, F, S)
    end
    return file
end

"""
    write_model(model::JuMP.Model, path) -> path

Write `model` for Quboard as MathOptFormat. `path` ends in `.mof.json` or `.mof.json.gz`.
Anonymous variables and those that share a name get distinct names in the file, which
[`load_answer!`](@ref) knows. The model is not changed.

```julia
write_model(model, "roster.mof.json")
run(`quboard solve model roster.mof.json -o answer.json`)
answer = load_answer!(model, "answer.json")
```
"""
function write_model(model::Model, path::AbstractString)
    if !endswith(path, r"\.mof\.json(\.gz)?")
        throw(ArgumentError(
            "Quboard would not know $path for MathOptFormat. Give a name that ends in .mof.json.",
        ))
    end
    MOI.write_to_file(named_copy(model), String(path))
    return path
end

"""
    Answer

What [`load_answer!`](@ref) read. `answer[x]` is the value of a variable, of an expression, or of
each one in a container.

  - `status` and `objective`: as the file gives them, and `nothing` where it does not, as in CSV.
  - `solution`: a `Dict` from variable to value, or `nothing` if Quboard found none.
"""
struct Answer
    status::Union{Nothing,Symbol}
    objective::Union{Nothing,Float64}
    solution::Union{Nothing,Dict{VariableRef,Float64}}
end

function Base.getindex(answer::Answer, expression::AbstractJuMPScalar)
    if answer.solution === nothing
        status = something(answer.status, "not given")
        throw(ArgumentError("The answer has no solution. Its status is $status."))
    end
    return value(x -> answer.solution[x], expression)
end

Base.getindex(answer::Answer, container::AbstractArray) = getindex.(Ref(answer), container)

function Base.show(io::IO, answer::Answer)
    parts = String[]
    answer.status === nothing || push!(parts, string(answer.status))
    answer.objective === nothing || push!(parts, "objective $(answer.objective)")
    count = answer.solution === nothing ? 0 : length(answer.solution)
    push!(parts, count == 1 ? "1 value" : "$count values")
    print(io, "Quboard.Answer(", join(parts, ", "), ")")
    return
end

"""
    load_answer!(model::JuMP.Model, path) -> Answer

Load the answer that `quboard solve model FILE -o PATH` wrote, as `.json` or `.csv`, into the model
that [`write_model`](@ref) wrote. Each variable gets its value, by name, as its start value.
JuMP's `value(x)` asks an optimizer, so read values as `answer[x]` or `start_value(x)`.

An answer without a solution leaves the model as it is. One whose names are not the model's is
refused.
"""
function load_answer!(model::Model, path::AbstractString)
    isfile(path) || throw(ArgumentError("There is no file $path. Give the path after `-o`."))
    text = chopprefix(read(path, String), "\ufeff")
    if !isvalid(text)
        throw(ArgumentError("$path is not UTF-8 text. Save it as UTF-8."))
    end
    parse_answer = endswith(lowercase(path), ".csv") ? parse_csv_answer : parse_json_answer
    status, objective, by_name = parse_answer(String(text), path)
    by_name === nothing && return Answer(status, objective, nothing)
    solution = match_names(model, by_name, path)
    for (x, number) in solution
        set_start_value(x, number)
    end
    return Answer(status, objective, solution)
end

function match_names(model::Model, by_name::AbstractDict, path::AbstractString)
    names = distinct_names(model)
    remedy = "Write the model again with `write_model`, and solve that file."
    for label in names
        haskey(by_name, label) || throw(ArgumentError("$path has no value for $label. $remedy"))
        number = by_name[label]
        if !(number isa Real && isfinite(number))
            throw(ArgumentError("$path gives $label the value $(repr(number)). Give a number."))
        end
    end
    if length(by_name) > length(names)
        extra = minimum(setdiff(keys(by_name), names))
        throw(ArgumentError("$path gives a value to $extra, which is not in the model. $remedy"))
    end
    return Dict{VariableRef,Float64}(zip(all_variables(model), by_name[label] for label in names))
end

function parse_json_answer(text::String, path::AbstractString)
    remedy = "Give the .json or .csv file that `quboard solve model FILE -o PATH` wrote."
    answer = try
        JSON.parse(text)
    catch exception
        exception isa InterruptException && rethrow()
        throw(ArgumentError("$path is not valid JSON. $remedy"))
    end
    if !(answer isa AbstractDict && get(answer, "status", nothing) isa String)
        throw(ArgumentError("$path has no status. $remedy"))
    end
    objective, solution = get(answer, "objective", nothing), get(answer, "solution", nothing)
    if !(objective isa Union{Nothing,Real})
        throw(ArgumentError("The objective in $path is not a number. $remedy"))
    end
    if !(solution isa Union{Nothing,AbstractDict})
        throw(ArgumentError("The solution in $path does not name its variables. $remedy"))
    end
    return Symbol(answer["status"]), objective, solution
end

function unquote(field::AbstractString)
    quoted = match(r"^\"(.*)\"$", strip(field))
    return quoted === nothing ? String(strip(field)) : replace(quoted[1], "\"\"" => "\"")
end

function parse_csv_answer(text::String, path::AbstractString)
    # Spreadsheets pad lines with separators, and leave lines that hold nothing else.
    trimmed = [rstrip(line, [',', ';', '\t', ' ']) for line in split(text, r"\r\n?|\n")]
    lines = [(number, line) for (number, line) in enumerate(trimmed) if !isempty(line)]
    heading = r"^\s*\"?variable\"? *([,;\t]) *\"?value\"?\s*$"i
    header = isempty(lines) ? nothing : match(heading, last(first(lines)))
    if header === nothing
        throw(ArgumentError("$path does not begin with `variable,value`. Put that line first."))
    end
    by_name = Dict{String,Float64}()
    for (number, line) in lines[2:end]
        # A name such as x[1,2] may hold the separator, but a value does not.
        fields = unquote.(rsplit(line, header[1]; limit = 2))
        entry = length(fields) == 2 ? tryparse(Float64, fields[2]) : nothing
        if entry === nothing
            throw(ArgumentError(
                "Line $number of $path is not a name and a number. Write numbers as 1234.5.",
            ))
        end
        if haskey(by_name, fields[1])
            throw(ArgumentError("Line $number of $path repeats $(fields[1]). Give it once."))
        end
        by_name[fields[1]] = entry
    end
    return nothing, nothing, isempty(by_name) ? nothing : by_name
end
