"""What each level of the ladder holds: its title, then its routes in the notation of `floorplan`.

The player starts in the first room. The nth button opens the nth barred door.
"""

RECIPES: tuple[tuple[str, ...], ...] = (
    # 1-10: first steps
    ("An empty room", "room+cd"),
    ("Round the corner", "ell+cd"),
    ("Pillars", "pillars+cd"),
    ("A corridor", "closet corridor room+cd"),
    ("A door", "closet door room+cd"),
    ("Steps", "closet steps room+cd"),
    ("First aid", "room+stimpack*2 wide room+health+medkit+cd"),
    ("Mind the lava", "lava+cd"),
    ("One soldier", "closet wide hall+guard+cd"),
    ("All together", "closet door pillars+health steps room+guard+cd"),
    # 11-20: finding the way
    ("The storeroom", "crates+cd"),
    ("Dog-leg", "closet corridor corner corridor room+cd"),
    ("Left or right", "closet corridor junction@a corridor closet+cd", "a corridor closet+stimpack"),
    ("Three doors", "room@a door closet+cd", "a door closet+health", "a door closet+shard*2"),
    ("A small maze", "maze3+cd"),
    ("The cloister", "closet@a arch ring corridor corner corridor pond@b arch a", "b door closet+cd"),
    ("The long stairs", "room stairs room+cd"),
    ("The dais", "closet arch dais+cd"),
    ("A ramp", "room ramp room+cd"),
    ("The maze", "closet arch maze5+cd"),
    # 21-30: buttons, keys and jumps
    ("A button", "room+button barred closet+cd"),
    ("The button next door", "room@a barred dais+cd", "a corridor room+button"),
    ("The blue key", "room+blue_key blue closet+cd"),
    ("Fetch the key", "pillars@a blue room+cd", "a door crates+blue_key"),
    ("Up and down", "closet stairs room ramp- pond door closet+cd"),
    ("A hurdle", "room hurdle room+cd"),
    ("The plinth", "closet arch plinth+cd"),
    ("Ledges", "closet ledge room ledge room+cd"),
    ("Mind the gap", "room gap room+cd"),
    ("Hop, skip and jump", "closet hurdle room gap closet ledge plinth+cd"),
    # 31-40: crouching, lifts, ladders and water
    ("Duck", "room crawl room+cd"),
    ("The cubbyhole", "closet door cubby+cd"),
    ("A lift", "room lift room+cd"),
    ("Third floor", "closet lift pillars lift room+cd"),
    ("A ladder", "room ladder room+cd"),
    ("Over the top", "closet ladder crates ladder- room+cd"),
    ("The moat", "room moat room+cd"),
    ("Hold your breath", "pond dive room+cd"),
    ("The well", "closet arch well+cd"),
    ("The loft", "closet door loft+cd"),
    # 41-50: lava, teleporters, weapons and monsters
    ("The causeway", "room bridge room+cd"),
    ("The island", "closet+health arch island+cd"),
    ("A leap of faith", "room leap room+cd"),
    ("A teleporter", "room teleporter room+cd"),
    ("There and back", "hall@a blue closet+cd", "a teleporter pillars+blue_key"),
    ("The shotgun", "closet+shotgun+shells door hall+guard*2+cd"),
    ("Body armour", "closet+combat_armour+shotgun corridor crates+soldier*2+health door closet+cd"),
    ("The machine gun", "closet+machinegun+bullets door pillars+enforcer+medkit steps room+guard+cd"),
    ("Berserk", "room+super_shotgun+shells+jacket_armour corridor hall+berserker+health door closet+cd"),
    (
        "The guardroom",
        "closet+shotgun+shells door room@a+guard blue dais+cd",
        "a corridor crates+blue_key+soldier*2+health",
    ),
    # 51-65: two or three ideas at once
    ("The key in the maze", "room@a blue closet+cd", "a arch maze5+blue_key"),
    ("Upstairs, downstairs", "room@a barred room+cd", "a stairs closet+button", "a ramp- pond+health"),
    ("The key in the well", "room@a blue loft+cd", "a door well+blue_key"),
    ("Air ducts", "closet crawl junction@a crawl corner crawl crates+cd", "a corridor closet+medkit"),
    ("Red and blue", "pillars@a red dais+cd", "a blue room+red_key", "a corridor closet+blue_key"),
    ("The lift shaft", "room@a lift ring barred closet+cd", "a lift- crates+button"),
    ("Hot feet", "closet+medkit bridge lava leap room+health bridge island+cd"),
    ("Scaffolding", "closet ladder room gap room ladder loft+cd"),
    ("The waterworks", "pond moat room@a dive closet+button", "a barred well+cd"),
    (
        "Pad to pad",
        "room teleporter hall@a teleporter pillars door closet+cd",
        "a teleporter room+megahealth",
    ),
    ("The labyrinth", "closet door maze7+cd+health*2"),
    ("Sentries", "closet+shotgun+shells stairs pillars+guard*2 ramp crates+soldier+health ledge room+cd"),
    (
        "The round trip",
        "room@a stairs room corridor pillars@b ramp- crates+blue_key arch a",
        "b blue closet+cd",
    ),
    ("Two buttons", "hall@a barred closet barred plinth+cd", "a hurdle room+button", "a crawl room+button"),
    ("The minotaur", "closet+super_shotgun+shells+jacket_armour door maze5+medkit+berserker door closet+cd"),
    # 66-80: longer errands
    (
        "The pump house",
        "closet+shotgun door pond@a+guard barred room lift loft+cd+soldier",
        "a dive crates+button+health",
    ),
    ("The quarry", "room ramp- crates@a+guard ramp- lava blue cubby+cd", "a gap room ladder plinth+blue_key"),
    (
        "The armoury",
        "closet door ring@a+guard barred hall+enforcer+soldier+medkit steps dais+cd",
        "a crawl room+button+machinegun+bullets*2+combat_armour",
    ),
    ("The furnace", "closet+health bridge lava@a red room leap dais+cd", "a stairs- island+red_key+medkit"),
    (
        "The watchtower",
        "room+shotgun+shells ladder room+guard lift pillars+soldier+health stairs loft+cd+guard",
    ),
    (
        "The sewers",
        "closet ladder- pond@a moat junction corridor maze3@b corridor corner crawl room dive corner"
        " corridor corner corridor corner corridor a",
        "b ladder room+cd",
    ),
    (
        "The vault",
        "pillars@a blue room+button+shard*2",
        "a teleporter crates+blue_key",
        "a barred closet crawl plinth+cd",
    ),
    (
        "The barracks",
        "closet+shotgun+shells*2 corridor junction@a corridor junction@b blue room+cd+trooper",
        "a door room+guard*2+health",
        "b door room+blue_key+soldier*2+medkit",
    ),
    (
        "The catacombs",
        "closet+shotgun stairs- maze5@a+shells+health+guard*2 red cubby+cd",
        "a crawl maze3+red_key",
    ),
    ("The aqueduct", "room ramp pond moat room@a gap ring barred well+cd", "a ladder- crates+button"),
    (
        "Crossfire",
        "closet+machinegun+bullets*2+combat_armour door pillars@a+soldier*2 stairs room+trooper+medkit"
        " corridor crates@b+enforcer lift- room+health arch a",
        "b door dais+cd",
    ),
    (
        "The depot",
        "closet+shotgun door crates@a+guard+shells barred crates+soldier+health lift room blue loft+cd",
        "a hurdle room+button ledge plinth+blue_key",
    ),
    (
        "Fire and water",
        "room@a blue closet red dais+cd",
        "a leap island+red_key+health",
        "a dive well+blue_key",
    ),
    (
        "The relay",
        "room teleporter hall@a+button barred room ladder pillars teleporter crates door plinth+cd",
        "a gap closet+megahealth",
    ),
    (
        "The kennel",
        "room+super_shotgun+shells*2+combat_armour ramp- ring@a+parasite+medkit blue room lift dais+cd",
        "a door crates+blue_key+guard*2+health",
    ),
    # 81-95: everything at once
    (
        "The gatehouse",
        "closet+shotgun+shells moat pillars@a+guard*2 stairs room+soldier+health corridor ring+button+guard"
        " ladder- crates+jacket_armour door a",
        "a barred hall+trooper+medkit steps dais+cd",
    ),
    (
        "The mine",
        "closet+machinegun+bullets lift- crates@a+guard+health ramp- maze5+red_key+bullets+soldier",
        "a bridge lava+soldier red room+medkit ladder loft+cd+trooper",
    ),
    (
        "The cistern",
        "room+shotgun+shells stairs- pond@a+guard dive room+health crawl well+blue_key"
        " moat pillars@b+soldier*2 arch a",
        "b blue closet lift ring+trooper+medkit gap plinth+cd",
    ),
    (
        "The laboratory",
        "closet+machinegun+bullets door hall@a+guard*2 barred room+combat_armour"
        " teleporter pillars@b+enforcer+medkit red cubby+cd",
        "a crawl crates+button+health",
        "b ladder room+red_key+soldier",
    ),
    (
        "The foundry",
        "closet+shotgun+shells+jacket_armour ramp- lava@a+guard bridge room+soldier+health leap room+button"
        " corridor crates+guard+medkit door a",
        "a barred room lift island+cd+trooper",
    ),
    (
        "The prison",
        "closet crawl room+shotgun+shells door junction@a corridor junction@b red pillars+trooper*2"
        " stairs dais+cd",
        "a door room+blue_key+guard*2+health",
        "b blue crates+red_key+soldier+medkit",
    ),
    (
        "The observatory",
        "room+machinegun+bullets*2 stairs ring@a+guard+health lift pillars@b+soldier*2 blue closet"
        " ladder loft+cd+enforcer",
        "a gap plinth+combat_armour",
        "b hurdle maze3+blue_key+medkit",
    ),
    (
        "The docks",
        "closet+super_shotgun+shells door crates@a+guard*2 moat pond+health corridor crates@b+soldier*2"
        " gap room+medkit arch a",
        "b dive room+button",
        "a barred room ramp hall+berserker+health ledge dais+cd",
    ),
    (
        "The temple",
        "room+shotgun+shells steps pillars@a+guard*2 blue pillars+trooper+medkit red dais+cd+soldier",
        "a stairs- maze5+blue_key+shells+health",
        "a bridge lava+guard leap plinth+red_key",
    ),
    (
        "The reactor",
        "room+chaingun+bullets*3+combat_armour lift- ring@a+soldier*2 barred closet barred island+cd+gunner",
        "a ladder room+button+guard+medkit",
        "a crawl corner corridor lava+button+health",
    ),
    (
        "The warren",
        "closet+shotgun+shells crawl maze3@a+health+guard corridor maze5+blue_key+shells+soldier"
        " corridor maze3+medkit+guard crawl room@b door a",
        "b blue room ladder- cubby+cd+trooper",
    ),
    (
        "The hangar",
        "closet+machinegun+bullets*2 door hall@a+soldier*2+jacket_armour lift room+health"
        " gap crates@b+trooper+medkit ramp- pillars+button+guard arch a",
        "b barred room teleporter loft+cd+enforcer",
    ),
    (
        "The spillway",
        "room+super_shotgun+shells ladder- pond@a+guard*2 dive room+health lift ring+red_key+soldier",
        "a red room+combat_armour moat pillars@b+parasite+medkit barred well+cd",
        "b hurdle crates+button+trooper",
    ),
    (
        "The keep",
        "closet+shotgun+shells bridge pillars@a+guard*2 stairs room+machinegun+bullets+soldier"
        " corridor ring@b+trooper+medkit lift- crates+combat_armour door a",
        "a crawl cubby+blue_key",
        "b blue room+health ladder hall+gunner+medkit steps dais+cd",
    ),
    (
        "The gauntlet",
        "closet+machinegun+bullets*2+combat_armour hurdle room+guard crawl pond+soldier+health dive room"
        " ladder crates+trooper+medkit gap room+button barred room lift lava+enforcer+health leap room"
        " teleporter pillars+soldier*2+medkit ledge plinth+cd",
    ),
    # 96-100: like the original game
    (
        "Outer base",
        "closet+shotgun+shells door crates@a+guard*2 corridor pillars@b+guard+health"
        " stairs room@c+soldier+shells corridor ring+soldier+jacket_armour ramp- pond+guard+medkit"
        " corridor corner corridor a",
        "b crawl closet+machinegun+bullets*2",
        "c door loft+blue_key+trooper+health",
        "b blue hall@d+soldier*2+medkit barred room+combat_armour lift pillars+enforcer+health steps dais+cd",
        "d moat room+button+guard+bullets",
    ),
    (
        "Supply station",
        "room+shotgun+shells*2 lift- crates@a+guard*2+health door crates@b+soldier+jacket_armour"
        " stairs- pond@c+soldier+medkit moat room+super_shotgun+shells ladder ring+guard+health"
        " hurdle corner corridor a",
        "c dive well+blue_key",
        "b blue hall@d+trooper*2+medkit ramp room+health gap pillars@e+enforcer+combat_armour"
        " lift- crates+button+soldier+shells door d",
        "e barred room+medkit ladder loft+cd+berserker",
    ),
    (
        "Detention centre",
        "closet crawl room+shotgun+shells corridor junction@a corridor pillars@b+guard*2+health"
        " door crates@c+soldier+machinegun+bullets*2 corridor ring+guard+jacket_armour door a",
        "c stairs- maze5+blue_key+medkit+shells+soldier*2",
        "b blue room+health lift hall@d+trooper*2+medkit door room+combat_armour+bullets"
        " corridor pond@e+parasite+health hurdle crates+button+soldier arch d",
        "e barred plinth+red_key+medkit",
        "d red room+bullets ramp dais+cd+gunner",
    ),
    (
        "Power plant",
        "closet+machinegun+bullets*2 door pillars@a+guard*2+jacket_armour ramp- lava@b+soldier+health"
        " bridge room@c+trooper+medkit lift crates+guard+super_shotgun+shells*2 corridor a",
        "c leap island+red_key+health",
        "b crawl room+button+combat_armour",
        "a red ring@d+soldier*2+medkit stairs room+enforcer+bullets*2 gap pillars@e+trooper+health"
        " ladder- pond+medkit+guard door d",
        "e barred room+hyperblaster+cells teleporter hall+gunner+berserker+medkit steps loft+cd",
    ),
    (
        "The citadel",
        "closet+shotgun+shells*2 moat pillars@a+guard*2+health stairs ring@b+soldier*2+jacket_armour"
        " corridor crates@c+trooper+machinegun+bullets*2 lift- pond@f+guard+medkit door a",
        "f dive well+blue_key",
        "c crawl room+combat_armour+health",
        "b blue hall@d+enforcer+soldier+medkit ramp room+chaingun+bullets*2 gap pillars@e+trooper*2+medkit"
        " ladder- lava@g+parasite+health bridge d",
        "g door maze3+red_key+medkit",
        "e red room@h+body_armour+railgun+slugs barred hall+gunner+berserker+medkit*2 lift dais+cd+enforcer",
        "h teleporter crates+button+soldier+health",
    ),
)
