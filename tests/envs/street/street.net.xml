<?xml version="1.0" encoding="UTF-8"?>

<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">

    <location netOffset="200.00,300.00" convBoundary="0.00,0.00,800.00,1200.00" origBoundary="-200.00,-300.00,600.00,900.00" projParameter="!"/>

    <edge id=":bend_0" function="internal">
        <lane id=":bend_0_0" index="0" speed="13.89" length="0.10" shape="170.00,298.40 170.00,298.40"/>
    </edge>
    <edge id=":block_0" function="internal">
        <lane id=":block_0_0" index="0" allow="rail" speed="13.89" length="0.10" shape="648.40,900.00 648.40,900.00"/>
    </edge>
    <edge id=":first_0" function="internal">
        <lane id=":first_0_0" index="0" speed="13.89" length="11.20" shape="198.40,304.00 198.40,292.80"/>
    </edge>
    <edge id=":first_1" function="internal">
        <lane id=":first_1_0" index="0" speed="6.51" length="9.03" shape="198.40,304.00 198.75,301.55 199.80,299.80 201.55,298.75 204.00,298.40"/>
    </edge>
    <edge id=":first_2" function="internal">
        <lane id=":first_2_0" index="0" speed="6.51" length="9.03" shape="192.80,298.40 195.25,298.05 197.00,297.00 198.05,295.25 198.40,292.80"/>
    </edge>
    <edge id=":first_3" function="internal">
        <lane id=":first_3_0" index="0" speed="13.89" length="11.20" shape="192.80,298.40 204.00,298.40"/>
    </edge>
    <edge id=":level_0" function="internal">
        <lane id=":level_0_0" index="0" allow="rail" speed="13.89" length="6.20" shape="648.40,301.50 648.40,295.30"/>
    </edge>
    <edge id=":level_1" function="internal">
        <lane id=":level_1_0" index="0" allow="rail" speed="5.75" length="5.00" shape="648.40,301.50 648.59,300.14 649.17,299.17 650.14,298.59 651.50,298.40"/>
    </edge>
    <edge id=":level_2" function="internal">
        <lane id=":level_2_0" index="0" allow="rail" speed="5.04" length="5.00" shape="645.30,298.40 646.66,298.21 647.62,297.62 648.21,296.66 648.40,295.30"/>
    </edge>
    <edge id=":level_3" function="internal">
        <lane id=":level_3_0" index="0" speed="13.89" length="6.20" shape="645.30,298.40 651.50,298.40"/>
    </edge>
    <edge id=":second_0" function="internal">
        <lane id=":second_0_0" index="0" speed="13.89" length="11.20" shape="448.40,304.00 448.40,292.80"/>
    </edge>
    <edge id=":second_1" function="internal">
        <lane id=":second_1_0" index="0" speed="6.51" length="9.03" shape="448.40,304.00 448.75,301.55 449.80,299.80 451.55,298.75 454.00,298.40"/>
    </edge>
    <edge id=":second_2" function="internal">
        <lane id=":second_2_0" index="0" speed="6.51" length="9.03" shape="442.80,298.40 445.25,298.05 447.00,297.00 448.05,295.25 448.40,292.80"/>
    </edge>
    <edge id=":second_3" function="internal">
        <lane id=":second_3_0" index="0" speed="13.89" length="11.20" shape="442.80,298.40 454.00,298.40"/>
    </edge>

    <edge id="away" from="level" to="east" priority="-1">
        <lane id="away_0" index="0" speed="13.89" length="148.50" shape="651.50,298.40 800.00,298.40"/>
    </edge>
    <edge id="beyond" from="second" to="level" priority="-1">
        <lane id="beyond_0" index="0" speed="13.89" length="191.30" shape="454.00,298.40 645.30,298.40"/>
    </edge>
    <edge id="hill" from="hill" to="first" priority="-1">
        <lane id="hill_0" index="0" speed="13.89" length="196.00" shape="198.40,500.00 198.40,304.00"/>
    </edge>
    <edge id="middle" from="first" to="second" priority="-1">
        <lane id="middle_0" index="0" speed="13.89" length="238.80" shape="204.00,298.40 442.80,298.40"/>
    </edge>
    <edge id="mill" from="mill" to="second" priority="-1">
        <lane id="mill_0" index="0" speed="13.89" length="196.00" shape="448.40,500.00 448.40,304.00"/>
    </edge>
    <edge id="outskirts" from="west" to="bend" priority="-1">
        <lane id="outskirts_0" index="0" speed="13.89" length="170.00" shape="0.00,298.40 170.00,298.40"/>
    </edge>
    <edge id="quay" from="second" to="quay" priority="-1">
        <lane id="quay_0" index="0" speed="13.89" length="92.80" shape="448.40,292.80 448.40,200.00"/>
    </edge>
    <edge id="river" from="first" to="river" priority="-1">
        <lane id="river_0" index="0" speed="13.89" length="92.80" shape="198.40,292.80 198.40,200.00"/>
    </edge>
    <edge id="short" from="bend" to="first" priority="-1">
        <lane id="short_0" index="0" speed="13.89" length="22.80" shape="170.00,298.40 192.80,298.40"/>
    </edge>
    <edge id="siding" from="level" to="port" priority="-1">
        <lane id="siding_0" index="0" allow="rail" speed="13.89" length="295.30" shape="648.40,295.30 648.40,0.00"/>
    </edge>
    <edge id="track" from="block" to="level" priority="-1">
        <lane id="track_0" index="0" allow="rail" speed="13.89" length="598.50" shape="648.40,900.00 648.40,301.50"/>
    </edge>
    <edge id="yard" from="depot" to="block" priority="-1">
        <lane id="yard_0" index="0" allow="rail" speed="13.89" length="300.00" shape="648.40,1200.00 648.40,900.00"/>
    </edge>

    <tlLogic id="first" type="static" programID="0" offset="0">
        <phase duration="42" state="GGrr"/>
        <phase duration="3"  state="yyrr"/>
        <phase duration="42" state="rrGG"/>
        <phase duration="3"  state="rryy"/>
    </tlLogic>
    <tlLogic id="second" type="static" programID="0" offset="0">
        <phase duration="42" state="GGrr"/>
        <phase duration="3"  state="yyrr"/>
        <phase duration="42" state="rrGG"/>
        <phase duration="3"  state="rryy"/>
    </tlLogic>

    <junction id="bend" type="priority" x="170.00" y="300.00" incLanes="outskirts_0" intLanes=":bend_0_0" shape="170.00,300.00 170.00,296.80 170.00,300.00">
        <request index="0" response="0" foes="0" cont="0"/>
    </junction>
    <junction id="block" type="rail_signal" x="650.00" y="900.00" incLanes="yard_0" intLanes=":block_0_0" shape="646.80,900.00 650.00,900.00 646.80,900.00">
        <request index="0" response="0" foes="0" cont="0"/>
    </junction>
    <junction id="depot" type="dead_end" x="650.00" y="1200.00" incLanes="" intLanes="" shape="650.00,1200.00 646.80,1200.00"/>
    <junction id="east" type="dead_end" x="800.00" y="300.00" incLanes="away_0" intLanes="" shape="800.00,296.80 800.00,300.00"/>
    <junction id="first" type="traffic_light" x="200.00" y="300.00" incLanes="hill_0 short_0" intLanes=":first_0_0 :first_1_0 :first_2_0 :first_3_0" shape="196.80,304.00 200.00,304.00 200.44,301.78 201.00,301.00 201.78,300.44 202.78,300.11 204.00,300.00 204.00,296.80 201.78,296.36 201.00,295.80 200.44,295.02 200.11,294.02 200.00,292.80 196.80,292.80 196.36,295.02 195.80,295.80 195.02,296.36 194.02,296.69 192.80,296.80 192.80,300.00 195.02,300.44 195.80,301.00 196.36,301.78 196.69,302.78">
        <request index="0" response="1100" foes="1100" cont="0"/>
        <request index="1" response="1000" foes="1000" cont="0"/>
        <request index="2" response="0000" foes="0001" cont="0"/>
        <request index="3" response="0000" foes="0011" cont="0"/>
    </junction>
    <junction id="hill" type="dead_end" x="200.00" y="500.00" incLanes="" intLanes="" shape="200.00,500.00 196.80,500.00"/>
    <junction id="level" type="rail_crossing" x="650.00" y="300.00" incLanes="track_0 beyond_0" intLanes=":level_0_0 :level_1_0 :level_2_0 :level_3_0" shape="646.80,301.50 650.00,301.50 650.17,300.67 650.38,300.38 650.67,300.17 651.04,300.04 651.50,300.00 651.50,296.80 650.67,296.63 650.38,296.42 650.17,296.13 650.04,295.76 650.00,295.30 646.80,295.30 646.63,296.13 646.42,296.42 646.13,296.63 645.76,296.76 645.30,296.80 645.30,300.00 646.13,300.17 646.42,300.38 646.63,300.67 646.76,301.04">
        <request index="0" response="1100" foes="1100" cont="0"/>
        <request index="1" response="1000" foes="1000" cont="0"/>
        <request index="2" response="0000" foes="0001" cont="0"/>
        <request index="3" response="0000" foes="0011" cont="0"/>
    </junction>
    <junction id="mill" type="dead_end" x="450.00" y="500.00" incLanes="" intLanes="" shape="450.00,500.00 446.80,500.00"/>
    <junction id="port" type="dead_end" x="650.00" y="0.00" incLanes="siding_0" intLanes="" shape="646.80,0.00 650.00,0.00"/>
    <junction id="quay" type="dead_end" x="450.00" y="200.00" incLanes="quay_0" intLanes="" shape="446.80,200.00 450.00,200.00"/>
    <junction id="river" type="dead_end" x="200.00" y="200.00" incLanes="river_0" intLanes="" shape="196.80,200.00 200.00,200.00"/>
    <junction id="second" type="traffic_light" x="450.00" y="300.00" incLanes="mill_0 middle_0" intLanes=":second_0_0 :second_1_0 :second_2_0 :second_3_0" shape="446.80,304.00 450.00,304.00 450.44,301.78 451.00,301.00 451.78,300.44 452.78,300.11 454.00,300.00 454.00,296.80 451.78,296.36 451.00,295.80 450.44,295.02 450.11,294.02 450.00,292.80 446.80,292.80 446.36,295.02 445.80,295.80 445.02,296.36 444.02,296.69 442.80,296.80 442.80,300.00 445.02,300.44 445.80,301.00 446.36,301.78 446.69,302.78">
        <request index="0" response="1100" foes="1100" cont="0"/>
        <request index="1" response="1000" foes="1000" cont="0"/>
        <request index="2" response="0000" foes="0001" cont="0"/>
        <request index="3" response="0000" foes="0011" cont="0"/>
    </junction>
    <junction id="west" type="dead_end" x="0.00" y="300.00" incLanes="" intLanes="" shape="0.00,300.00 0.00,296.80"/>

    <connection from="beyond" to="siding" fromLane="0" toLane="0" via=":level_2_0" tl="level" linkIndex="0" dir="r" state="O"/>
    <connection from="beyond" to="away" fromLane="0" toLane="0" via=":level_3_0" tl="level" linkIndex="1" dir="s" state="O"/>
    <connection from="hill" to="river" fromLane="0" toLane="0" via=":first_0_0" tl="first" linkIndex="0" dir="s" state="o"/>
    <connection from="hill" to="middle" fromLane="0" toLane="0" via=":first_1_0" tl="first" linkIndex="1" dir="l" state="o"/>
    <connection from="middle" to="quay" fromLane="0" toLane="0" via=":second_2_0" tl="second" linkIndex="2" dir="r" state="O"/>
    <connection from="middle" to="beyond" fromLane="0" toLane="0" via=":second_3_0" tl="second" linkIndex="3" dir="s" state="O"/>
    <connection from="mill" to="quay" fromLane="0" toLane="0" via=":second_0_0" tl="second" linkIndex="0" dir="s" state="o"/>
    <connection from="mill" to="beyond" fromLane="0" toLane="0" via=":second_1_0" tl="second" linkIndex="1" dir="l" state="o"/>
    <connection from="outskirts" to="short" fromLane="0" toLane="0" via=":bend_0_0" dir="s" state="M"/>
    <connection from="short" to="river" fromLane="0" toLane="0" via=":first_2_0" tl="first" linkIndex="2" dir="r" state="O"/>
    <connection from="short" to="middle" fromLane="0" toLane="0" via=":first_3_0" tl="first" linkIndex="3" dir="s" state="O"/>
    <connection from="track" to="siding" fromLane="0" toLane="0" via=":level_0_0" tl="level" linkIndex="-1" dir="s" state="M"/>
    <connection from="track" to="away" fromLane="0" toLane="0" via=":level_1_0" tl="level" linkIndex="-1" dir="l" state="M"/>
    <connection from="yard" to="track" fromLane="0" toLane="0" via=":block_0_0" tl="block" linkIndex="0" dir="s" state="O"/>

    <connection from=":bend_0" to="short" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":block_0" to="track" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":first_0" to="river" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":first_1" to="middle" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":first_2" to="river" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":first_3" to="middle" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":level_0" to="siding" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":level_1" to="away" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":level_2" to="siding" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":level_3" to="away" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":second_0" to="quay" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":second_1" to="beyond" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":second_2" to="quay" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":second_3" to="beyond" fromLane="0" toLane="0" dir="s" state="M"/>

</net>
