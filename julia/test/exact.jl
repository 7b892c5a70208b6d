# Numbers as written, and the relaxations and cuts that proofs rest on.

all_points(count) = [digits(k; base = 2, pad = count) for k in 0:(2^count-1)]

@testset "numbers as written" begin
    for (number, meant) in Any[
        (0.1, 1 // 10),
        (0.1 + 0.2, 3 // 10),
        (5 * 1e-6, 5 // 10^6),
        (-19.99, -1999 // 100),
        (0.5000001, 5000001 // 10^7),
        (1 / 3, 1 // 3),
        (-22 / 7, -22 // 7),
        (0.333333333333333, 333333333333333 // 10^15),
        (1234567890123.45, 123456789012345 // 100),
        (1e15 + 1, 10^15 + 1),
        (1e23, big(10)^23),
        (1e-300, 1 // big(10)^300),
        (0.1f0, 1 // 10),
        (big"0.25", 1 // 4),
        (typemax(Int), typemax(Int)),
        (2 // 7, 2 // 7),
        (-0.0, 0),
    ]
        @test Quboard.as_written(number) == meant
    end
    @test Quboard.whole_multiples([0.25, -1.5, 0.0]) == (1 // 4, [1, -6, 0])
end

@testset "relaxations and cuts keep every solution" begin
    random, points = Xoshiro(1), all_points(4)
    for _ in 1:20
        numbers = rand(random, -999:999, 4)
        lower, upper = sort(rand(random, -1500:1500, 2))
        admits(point) = lower <= numbers' * point <= upper
        solutions, others = filter(admits, points), filter(!admits, points)
        whole = Quboard.whole_constraint(collect(1:4), numbers ./ 100, lower / 100, upper / 100)
        @test filter(point -> Quboard.holds(whole, point), points) == solutions
        keeps_solutions(constraint) = all(point -> Quboard.holds(constraint, point), solutions)
        relaxed = Quboard.relaxation(whole, 7)
        @test all(keeps_solutions, relaxed)
        @test all(part -> maximum(abs, part.coefficients) <= 7, relaxed)
        cuts = [Quboard.cover_cut(whole, point) for point in others]
        @test all(keeps_solutions, cuts) && !any(Quboard.holds.(cuts, others))
    end
end
