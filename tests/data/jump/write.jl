# Write each script's model with JuMP's own writers: julia --project=julia tests/data/jump/write.jl

using JuMP

function write_fixture(name, extensions)
    script = Core.eval(Module(), :(module Script end))
    Base.include(script, joinpath(@__DIR__, "$name.jl"))
    model = Core.eval(script, :model)
    for extension in extensions
        write_to_file(model, joinpath(@__DIR__, "$name.$extension"))
    end
    return
end

for name in ("roster", "mixed", "quadratic")
    write_fixture(name, ("mof.json", "lp", "mps"))
end
for name in ("vector", "parameters", "indicator", "sos", "quadratic-constraint")
    write_fixture(name, ("mof.json",))
end
